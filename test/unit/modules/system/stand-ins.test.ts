// Modules whose programs are replaced by scripts that keep their state in the project.
import { expect, test } from 'vitest';
import { scratchProject } from '../../../support/project.ts';
import { changes, converges, fails, keeps, playSteps, prints } from './steps.ts';

const STAND_INS = { environment: { PATH: '{{ playbook_dir }}/bin:/usr/bin:/bin', HERE: '{{ playbook_dir }}' } };

test('getent gathers entries that share a name', async () => {
  const project = scratchProject({
    'bin/getent': `#!/bin/sh
case $* in
  services) printf 'echo  7/tcp\\necho  7/udp\\nssh 22/tcp\\n';;
  '-s files group adm') echo adm:x:4:;;
  passwd*) exit 2;;
  *) exit 1
esac`,
  });
  const services = { echo: [['7/tcp'], ['7/udp']], ssh: ['22/tcp'] };
  await playSteps(
    project,
    [
      keeps({ getent: { database: 'services' }, check_mode: true }, { ansible_facts: { getent_services: services } }),
      keeps({ getent: { database: 'group', key: 'adm', service: 'files' } }),
      keeps({ getent: { database: 'passwd', key: 'x', fail_key: false } }),
      keeps(
        { debug: { msg: '{{ [getent_group, ansible_facts.getent_passwd] }}' } },
        { msg: [{ adm: ['x', '4', ''] }, { x: null }] },
      ),
      fails({ getent: { database: 'passwd', key: 'x' } }, /could not be found/),
      fails({ getent: { database: 'other' } }, /database unknown/),
    ],
    STAND_INS,
  );
});

test('modprobe loads and unloads', async () => {
  const project = scratchProject({
    loaded: '',
    'bin/lsmod': '#!/bin/sh\necho Module Size Used; cat "$HERE/loaded"',
    'bin/modprobe': `#!/bin/sh
echo "$*" >>"$HERE/log"
case $1 in
  -r) : >"$HERE/loaded";;
  made-up) echo 'made_up 1 0' >"$HERE/loaded";;
  some-alias) ;;
  *) echo "Module $1 not found" >&2; exit 1
esac`,
  });
  await playSteps(
    project,
    [
      converges({ modprobe: { name: 'made-up', params: 'a=1 b=2' } }, { name: 'made-up', state: 'present' }),
      converges({ modprobe: { name: 'made_up', state: 'absent' } }),
      keeps({ modprobe: { name: 'some-alias' } }),
      fails({ modprobe: { name: 'missing' } }, /not found/),
      fails({ modprobe: { name: '../x' } }, /not the name/),
    ],
    STAND_INS,
  );
  expect(project.read('log')).toBe('made-up a=1 b=2\n-r made_up\nsome-alias\nmissing\n');
});

test('sysctl sets the kernel, and keeps a value that it refuses out of the file', async () => {
  const project = scratchProject({
    live: '64',
    // Like some real ones, it ends with 0 after a refusal.
    'bin/sysctl': `#!/bin/sh
case $* in
  '-e -n -- made.up') tr -s ' ' '\\t' <"$HERE/live";;
  '-w -- made.up=words') echo 'sysctl: setting key "made.up": Invalid argument' >&2;;
  '-w -- made.up='*) echo "\${3#*=}" >"$HERE/live";;
  '-p '*) cut -d = -f 2 "$2" >"$HERE/live";;
  *) exit 1
esac`,
  });
  const sysctl = (args) => ({ sysctl: { name: 'made.up', sysctl_file: project.path('made.conf'), ...args } });
  const range = { value: '2000  3000', reload: false };
  await playSteps(
    project,
    [
      converges(sysctl({ value: 77 })),
      prints('cd "$HERE"; cat live; echo 64 >live', '77'),
      converges(sysctl({ value: 77 })),
      converges(sysctl(range)),
      prints('cat "$HERE/live"', '77'),
      converges(sysctl({ ...range, sysctl_set: true })),
      fails(sysctl({ ...range, value: 'words', sysctl_set: true }), /setting .* failed/),
    ],
    STAND_INS,
  );
  expect([project.read('made.conf'), project.read('live')]).toEqual(['made.up=2000  3000\n', '2000  3000\n']);
});

test("alternatives reads the RHEL family's listing", async () => {
  const project = scratchProject({
    listing: [
      'java - status is manual.',
      ' link currently points to /bin/sh',
      '/bin/sh - family jdk-11.x86_64 priority 11',
      ' follower keytool: /jdk/keytool',
      ' follower unused: (null)',
      '/bin/cat - priority 5',
      "Current `best' version is /bin/sh.\n",
    ].join('\n'),
    'bin/update-alternatives':
      '#!/bin/sh\nif [ "$1" = --display ]; then cat "$HERE/listing"; else echo "$*" >>"$HERE/log"; fi',
  });
  const java = (args) => ({ alternatives: { name: 'java', ...args } });
  await playSteps(
    project,
    [
      keeps(java({ family: 'jdk-11.x86_64' })),
      keeps(
        java({ path: '/bin/sh', priority: 11, subcommands: [{ name: 'keytool', link: '/k', path: '/jdk/keytool' }] }),
      ),
      changes(java({ family: 'jdk-17.x86_64' })),
      changes(java({ path: '/bin/ls', link: '/j', family: 'f', state: 'auto' })),
      fails(java({ path: '/bin/ls' }), /Give its link/),
    ],
    STAND_INS,
  );
  expect(project.read('log')).toBe('--set java jdk-17.x86_64\n--install /j java /bin/ls 50 --family f\n--auto java\n');
});

test('timezone sets the hardware clock through timedatectl', async () => {
  const project = scratchProject({
    local: 'no',
    'bin/timedatectl': `#!/bin/sh
case $1 in status) echo "RTC in local TZ: $(cat "$HERE/local")";; set-local-rtc) echo "$2" >"$HERE/local"; esac`,
  });
  await playSteps(
    project,
    [keeps({ timezone: { rtc: 'UTC' } }), converges({ timezone: { hwclock: 'local' } })],
    STAND_INS,
  );
  expect(project.read('local')).toBe('yes\n');
});

test('iptables fails when it may not read the rules', async () => {
  const project = scratchProject({ 'bin/iptables': '#!/bin/sh\necho Permission denied >&2; exit 4' });
  const run = await playSteps(
    project,
    [fails({ iptables: { chain: 'INPUT', jump: 'DROP', state: 'absent' } }, /denied/)],
    STAND_INS,
  );
  expect(run.recap.a.ignored).toBe(1);
});
