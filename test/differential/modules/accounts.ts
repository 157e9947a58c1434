import { lines, write, type Family, type Generator } from '../case.ts';
import { anything } from './files.ts';

const entries = (id: string): string => `grep -H ${id} /etc/passwd /etc/shadow /etc/group /etc/gshadow`;

const user: Generator = (random, { id, dir, seed }) => {
  const uid = 20_000 + seed * 4;
  const start = random.pick([
    ':',
    ':',
    `groupadd ${id}`,
    `mkdir home; echo 1 >home/kept`,
    `useradd -m -u ${uid} -d ${dir}/home ${id}`,
    `useradd -m -u ${uid} -d ${dir}/home -G adm,users -s /bin/bash -c Old -p '$6$salt$one' ${id}`,
    `useradd -M -u ${uid} -d ${dir}/home -N -e 2031-01-01 -p '!$6$salt$one' ${id}`,
  ]);
  return {
    setup: `mkdir skel; echo 1 >skel/.rc; ${start}`,
    observe: `${entries(id)} | sed -E 's/^([^:]*:[^:]*:[^:]*):2[0-9]{4}:0:/\\1:today:0:/'; cd /home; find ${id} -printf '%p %m %u %g\\n' | sort`,
    args: {
      name: id,
      ...random.some({ home: [`${dir}/home`, `${dir}/home`, `${dir}/other`, `${dir}/deep/er/home`] }, 0.6),
      ...random.some({ groups: ['adm', ['users', 'staff'], '', 'adm,4', [], 'nosuch'], append: [true] }, 0.3),
      ...random.some(
        {
          state: ['absent'],
          remove: [true],
          uid: [uid, uid + 1],
          group: ['users', '100', 'staff'],
          comment: ['Old', 'New é', ''],
          shell: ['/bin/bash', '/usr/sbin/nologin'],
          password: ['$6$salt$one', '$6$salt$two', '!', '*', ''],
          update_password: ['on_create'],
          password_lock: [true, false],
          expires: [-1, 0, 1_924_992_000, 2_000_000_000.5],
          create_home: [false],
          move_home: [true],
          system: [true],
        },
        0.17,
      ),
      ...random.some(
        {
          skeleton: [`${dir}/skel`],
          umask: ['027'],
          force: [true],
          non_unique: [true],
          password_expire_max: [90, 99_999],
          password_expire_min: [0, 2],
          password_expire_warn: [7, 3],
          password_expire_account_disable: [5, -1],
        },
        0.07,
      ),
    },
  };
};

const group: Generator = (random, { id, seed }) => {
  const gid = 40_000 + seed * 4;
  const made = `groupadd -g ${gid} ${id}`;
  return {
    setup: random.pick([':', ':', made, made, `${made}; useradd -M -u ${gid} -g ${id} ${id}`]),
    observe: `grep -H ${id} /etc/passwd /etc/group /etc/gshadow`,
    args: {
      name: id,
      ...random.some({ gid: [gid, gid + 1, 4], state: ['absent'] }, 0.4),
      ...random.some({ system: [true], non_unique: [true], force: [true] }, 0.2),
      ...random.some({ gid_min: [3000], gid_max: [50_000] }, 0.1),
    },
  };
};

export const KEYS = ['A', 'B', 'C'].map((letter) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${letter.repeat(43)}`);
const [A, B, C] = KEYS;

const authorized_key: Generator = (random, { id, dir }) => {
  const held = lines(random.several([`${A} one`, `no-pty ${B} two`, `from="a,b",no-pty ${C}`, '# note', ''], 4));
  const start = random.pick([':', 'mkdir .ssh', `mkdir .ssh; ${write('.ssh/authorized_keys', held)}`]);
  return {
    setup: `useradd -M -N -o -u 900 -d ${dir} ${id}; ${random.chance(0.5) ? start : `mkdir .ssh; ${anything(random, '.ssh/authorized_keys', held)}`}`,
    args: {
      user: id,
      key: random.pick([`${A} one`, `${A} other`, B, `${A} one\n# c\n${C}\n`, `no-pty ${B} two`, 'nonsense']),
      ...random.some({ state: ['absent'], exclusive: [true], comment: ['new é'], manage_dir: [false] }, 0.2),
      ...random.some(
        { key_options: ['no-pty', 'command="a b",no-pty'], path: [`${dir}/keys/all`], follow: [true] },
        0.15,
      ),
    },
  };
};

export const ACCOUNTS: Family = { modules: { user, group, authorized_key } };
