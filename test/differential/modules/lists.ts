// Modules that keep a list of the system's in a file, and can be given another file.
import { lines, write, type Family, type Generator } from '../case.ts';
import { KEYS } from './accounts.ts';

const [A, B, C] = KEYS;

const known_hosts: Generator = (random, { dir }) => {
  const held = [`web ${A}`, `web,db ${B}`, `db ${C} note`, `[web]:2222 ${A}`, `@cert-authority web ${C}`, '# note'];
  const name = random.pick(['web', 'web', 'db', '[web]:2222', 'WEB']);
  return {
    setup: random.chance(0.15) ? ':' : write('t', lines(random.several(held, 4))),
    // ssh-keygen leaves this behind for Ansible.
    observe: 'rm -f t.old',
    args: {
      name,
      path: `${dir}/t`,
      ...random.some({ key: [`${name} ${A}`, `${name} ${B}\n`, `${name},other ${A}`, `other ${A}`] }, 0.85),
      ...random.some({ state: ['absent'] }, 0.35),
    },
  };
};

const getent: Generator = (random) => ({
  args: {
    ...random.pick([
      { database: 'passwd', key: random.pick(['root', '1', 'nosuch']) },
      { database: 'group', key: random.pick(['tty', 'nosuch']) },
      { database: 'hosts', key: 'localhost', service: 'files' },
      { database: 'nosuch' },
    ]),
    ...random.some({ fail_key: [false], split: [':', 'o'] }),
  },
});

const sysctl: Generator = (random, { dir }) => ({
  setup: random.chance(0.15) ? ':' : write('t', lines(random.several(['a.b=1', 'a.c=1 2', '# a.b=2', '', 'a.d=0'], 3))),
  args: {
    name: random.pick(['a.b', 'a.c', 'a.new']),
    sysctl_file: `${dir}/t`,
    // Lab hosts share the kernel, so only the file is written.
    reload: false,
    ...random.some({ value: ['1', 1, '1 2', '1\t2', true, 'off', ' 0 ', ''] }, 0.92),
    ...random.some({ state: ['absent'] }),
  },
});

const mount: Generator = (random, { dir }) => {
  const held = [
    `tmpfs ${dir}/m tmpfs defaults 0 0`,
    `none  ${dir}/a\\040b tmpfs ro 0 2`,
    '# note',
    '',
    '/x none swap sw 0 0',
  ];
  return {
    setup: random.chance(0.1) ? ':' : write('t', lines(random.several(held, 4))),
    args: {
      path: `${dir}/${random.pick(['m', 'm', 'a b', 'new'])}`,
      fstab: `${dir}/t`,
      state: random.pick(['present', 'present', 'absent_from_fstab', 'absent', 'unmounted']),
      ...random.some({ src: ['tmpfs', 'none'], fstype: ['tmpfs'] }, 0.95),
      ...random.some(
        { opts: ['ro', 'size=1m,noauto'], dump: ['1', 0], passno: ['2'], boot: [false], backup: [true] },
        0.2,
      ),
    },
  };
};

const yum_repository: Generator = (random, { dir }) => ({
  setup: random.chance(0.4)
    ? ':'
    : write(
        'one.repo',
        random.several(['[one]\nbaseurl = file:///a\nname = One\n\n', '[two]\nname=Two\n\n'], 1).join(''),
      ),
  args: {
    name: random.pick(['one', 'one', 'new']),
    reposdir: dir,
    ...random.some({ description: ['One'], baseurl: ['file:///a', ['file:///a', 'file:///b']] }, 0.9),
    ...random.some({ file: ['one'], state: ['absent'], enabled: [true, false], gpgcheck: [false], mode: ['0600'] }),
    ...random.some(
      { exclude: [['a', 'b*']], gpgkey: [['file:///k', 'file:///l']], priority: [5], module_hotfixes: [true] },
      0.15,
    ),
  },
});

export const LISTS: Family = { isContained: true, modules: { known_hosts, getent, sysctl, mount, yum_repository } };
