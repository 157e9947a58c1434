// dnf and pip, with packages that each case builds for itself.
import type { Family, Generator } from '../case.ts';

/** `build NAME VERSION [FIELD]` puts an empty package into dnf's only repository. */
const RPM_BUILDER = `mkdir -p /srv/rpms /etc/rpm /etc/dnf/vars /etc/yum.repos.d; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.lab
printf '[main]\\nbest=True\\n' >/etc/dnf/dnf.conf; echo 9 >/etc/dnf/vars/releasever; rpm --initdb
printf '[own]\\nname=Own\\nbaseurl=file:///srv/rpms\\ngpgcheck=0\\n' >/etc/yum.repos.d/own.repo
build() {
  printf 'Name: %s\\nVersion: %s\\nRelease: 1\\nBuildArch: noarch\\nSummary: a test\\nLicense: MIT\\n%s\\n%%description\\n%%files\\n' "$1" "$2" "$3" >/tmp/spec
  rpmbuild --quiet -bb -D '_rpmdir /srv/rpms' -D '_rpmfilename %%{NAME}-%%{VERSION}.rpm' /tmp/spec
}`;

const dnf: Generator = (random, { id }) => {
  const file = (name: string, version: number): string => `/srv/rpms/${name}-${version}.rpm`;
  const start = random.pick([[], [], [file(id, 1)], [file(id, 1)], [file(id, 2)], [file(id, 1), file(`${id}top`, 1)]]);
  const needs = `${random.pick(['Requires', 'Recommends'])}: ${id}`;
  const names = [id, id, `${id}-1`, `${id}-2-1.noarch`, `${id} >= 2`, `${id}top`, [id, `${id}top`], `${id}*`];
  return {
    setup: `build ${id} 1; build ${id} 2 'Provides: ${id}virtual'; build ${id}top 1 '${needs}'; rpm -i ${start.join(' ')}`,
    observe: `rpm -qa '${id}*' | sort`,
    args: {
      name: random.pick([...names, `${id}virtual`, `${id}nosuch`, file(id, random.pick([1, 2]))]),
      disable_gpg_check: true,
      use_backend: 'dnf4',
      ...random.some({ state: ['latest', 'absent', 'present'] }, 0.7),
      ...random.some({ allow_downgrade: [true], install_weak_deps: [false], update_only: [true] }),
      ...random.some({ exclude: [`${id}-2*`], skip_broken: [true] }, 0.1),
    },
  };
};

/** `build NAME VERSION [REQUIREMENT]` makes a wheel with nothing but its metadata. */
const WHEEL_BUILDER = `python3 -m venv /srv/venv; mkdir /srv/wheels
build() (
  cd /tmp; info=$1-$2.dist-info; mkdir $info; printf "$info/%s,,\\n" METADATA WHEEL RECORD >$info/RECORD
  printf 'Metadata-Version: 2.1\\nName: %s\\nVersion: %s\\n%b' $1 $2 "\${3:+Requires-Dist: $3\\n}" >$info/METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >$info/WHEEL
  zip -qr /srv/wheels/$1-$2-py3-none-any.whl $info
)
put() { unzip -q /srv/wheels/$1-$2-py3-none-any.whl -d /srv/venv/lib/python3*/site-packages; }`;

const pip: Generator = (random, { id, dir }) => {
  const names = [id, id, id.toUpperCase(), `${id}==1`, `${id}>=2`, `${id}>=1,<2`, `${id}top`, [id, `${id}top`]];
  return {
    setup: `build ${id} 1; build ${id} 2; build ${id}top 1 ${id}; echo '${id}==2' >wanted; ${random.pick([':', `put ${id} 1`, `put ${id} 2`])}`,
    observe: `cd /srv/venv/lib/python3*/site-packages; ls -d ${id}*/METADATA`,
    keywords: { environment: { PIP_NO_INDEX: '1', PIP_FIND_LINKS: '/srv/wheels', PIP_DISABLE_PIP_VERSION_CHECK: '1' } },
    args: {
      virtualenv: '/srv/venv',
      ...random.pick([
        { name: random.pick([...names, `${id}nosuch`]) },
        { name: random.pick(names) },
        { name: id, version: random.pick(['1', '2', '3', '>1']) },
        { requirements: `${dir}/wanted` },
      ]),
      ...random.some({ state: ['absent', 'absent', 'latest', 'forcereinstall'] }, 0.5),
      ...random.some({ extra_args: ['--no-deps'] }, 0.1),
    },
  };
};

export const DNF: Family = {
  modules: { dnf },
  packages: ['createrepo-c', 'dnf', 'rpm'],
  before: RPM_BUILDER,
  after: 'createrepo_c -q --no-database /srv/rpms',
};

export const PIP: Family = {
  modules: { pip },
  packages: ['python3-venv', 'python3-packaging', 'zip', 'unzip'],
  before: WHEEL_BUILDER,
};
