import { lines, write, type Family, type Generator } from '../case.ts';
import type { Random } from '../random.ts';

/** `deb NAME VERSION [FIELD]` builds a package with one configuration file, and lists it in the repository. */
const BUILDER = `mkdir /srv/debs; echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list; rm -f /etc/apt/sources.list.d/*
: >/srv/debs/Packages; echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick
deb() (
  cd /srv/debs; mkdir -p b/DEBIAN b/etc; echo $2 >b/etc/$1.conf; echo /etc/$1.conf >b/DEBIAN/conffiles
  printf 'Package: %s\\nVersion: %s\\nArchitecture: all\\nMaintainer: Tests\\nDescription: a test\\n%b' $1 $2 "\${3:+$3\\n}" >b/DEBIAN/control
  dpkg-deb -Znone -b b $1_$2.deb
  { cat b/DEBIAN/control; echo "Filename: ./$1_$2.deb"; echo "Size: $(wc -c <$1_$2.deb)"; echo "SHA256: $(sha256sum <$1_$2.deb | cut -c-64)"; echo; } >>Packages
  rm -r b
)`;

function installed(random: Random, id: string): string {
  const install = (version: number): string => `dpkg -i /srv/debs/${id}_${version}.deb`;
  return random.pick([
    ':',
    ':',
    install(1),
    install(2),
    `${install(1)}; dpkg -r ${id}`,
    `${install(1)}; echo ${id} hold | dpkg --set-selections`,
  ]);
}

const status = (id: string): string =>
  `dpkg-query -W -f '\${Package} \${Version} \${Status}\\n' '${id}*'; cat /etc/${id}*.conf`;

const apt: Generator = (random, { id }) => ({
  setup: `deb ${id} 1; deb ${id} 2 'Provides: ${id}virtual'; deb ${id}top 1 '${random.pick(['Depends', 'Recommends'])}: ${id}'; ${installed(random, id)}`,
  observe: `${status(id)}; grep -A2 ${id} /var/lib/apt/extended_states | grep -c 'Auto-Installed: 1'`,
  args: {
    ...(random.chance(0.15)
      ? { deb: `/srv/debs/${id}_${random.pick([1, 2])}.deb` }
      : {
          name: random.pick([
            id,
            id,
            `${id}=1`,
            `${id}=3`,
            `${id}>=2`,
            `${id}top`,
            [id, `${id}top`],
            `${id}*`,
            `${id}virtual`,
            `${id}nosuch`,
          ]),
          ...random.some({ state: ['latest', 'absent'] }, 0.55),
        }),
    ...random.some({ purge: [true], allow_downgrade: [true], install_recommends: [false, true] }),
    ...random.some({ only_upgrade: [true], allow_change_held_packages: [true], force: [true] }, 0.12),
  },
});

const dpkg_selections: Generator = (random, { id }) => ({
  setup: `deb ${id} 1; deb ${id} 2; ${installed(random, id)}`,
  observe: status(id),
  args: { name: id, selection: random.pick(['hold', 'install']) },
});

const debconf: Generator = (random, { id }) => {
  const answers = [
    ['string', 'a b'],
    ['string', ''],
    ['boolean', 'true'],
    ['boolean', 'True'],
    ['multiselect', 'a, b'],
    ['select', 'a'],
  ];
  const [vtype, value] = random.pick(answers);
  return {
    setup: random.chance(0.4)
      ? ':'
      : `echo ${id} ${id}/q ${random.pick([[vtype, value], random.pick(answers)]).join(' ')} | debconf-set-selections`,
    observe: `debconf-show ${id}`,
    args: {
      name: id,
      ...(random.chance(0.9) && { question: `${id}/q`, vtype, value: vtype === 'multiselect' ? ['b', 'a'] : value }),
      ...random.some({ unseen: [true] }),
    },
  };
};

const inFolder = (folder: string, id: string): string =>
  `for f in $(grep -l ${id} ${folder}/* /dev/null) ${folder}/${id}*; do stat -c '%n %a' $f; cat $f; done`;

const apt_repository: Generator = (random, { id }) => {
  const source = `deb file:/srv/${id} stable main`;
  const held = lines(random.several([source, `# ${source}`, `deb-src file:/srv/${id} stable main`, '# note'], 2));
  return {
    setup: held && write(`/etc/apt/sources.list.d/${id}.list`, held),
    observe: inFolder('/etc/apt/sources.list.d', id),
    args: {
      repo: random.pick([
        source,
        source,
        `deb [arch=amd64]  file:/srv/${id} stable main`,
        `${source} # why`,
        'nonsense',
      ]),
      update_cache: false,
      ...random.some({ state: ['absent'], filename: [id, `${id}.other`], mode: ['0600'] }, 0.3),
    },
  };
};

const deb822_repository: Generator = (random, { id }) => ({
  setup: random.chance(0.6)
    ? ':'
    : write(`/etc/apt/sources.list.d/${id}.sources`, `Types: deb\nURIs: file:/srv/x\nSuites: ./\n`),
  observe: inFolder('/etc/apt/sources.list.d', id),
  args: {
    name: random.pick([id, `${id} My_Repo`]),
    uris: random.pick([`file:/srv/${id}`, [`file:/srv/${id}`, `file:/srv/${id}b`]]),
    suites: 'stable',
    components: ['main', 'extra'],
    ...random.some({ state: ['absent'], types: [['deb', 'deb-src']], enabled: [false, true], trusted: [true] }),
    ...random.some(
      { architectures: ['amd64'], by_hash: [false], date_max_future: [5], signed_by: ['/etc/passwd'], mode: ['0600'] },
      0.15,
    ),
  },
});

export const PACKAGES: Family = {
  modules: { apt, dpkg_selections, debconf },
  packages: ['python3-apt'],
  before: BUILDER,
  after: 'apt-get update',
};

export const REPOSITORIES: Family = {
  modules: { apt_repository, deb822_repository },
  packages: ['python3-apt', 'python3-debian'],
};
