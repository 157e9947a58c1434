// Modules whose programs are replaced by scripts that keep their state in the project.
import { expect, test } from 'vitest';
import { scratchProject } from '../../../support/project.ts';
import { changes, converges, fails, keeps, playSteps } from './steps.ts';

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
      fails(java({ path: '/bin/ls' }), /missing the link/),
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
