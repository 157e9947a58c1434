import { beforeAll, expect, test, vi } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { printed, VERSIONS, withAnsible } from './support.ts';

let host: LabHost;

beforeAll(async () => {
  host = await bootHost();
});

// Runs the code that it is given, which may set `answer`. `server` is the warm Python that it was forked from, if any.
const RUN = `
  #!/usr/bin/python
  import atexit, os, resource, signal, subprocess, sys, threading, time
  from ansible.module_utils import basic

  def stat(pid):
      return open("/proc/%s/stat" % pid).read().split()

  parent = stat(os.getppid())
  module = basic.AnsibleModule({"code": {"default": ""}})
  answer = None
  exec(module.params["code"])
  module.exit_json(answer=answer, server=parent[3] if "python" in parent[1] else None)
`;

function project(tasks: string, inventory = host.inventoryLine('deploy')) {
  return scratchProject({ inventory, 'library/run.py': RUN, 'site.yml': playbook(tasks) });
}

async function play(tasks: string, inventory?: string) {
  return (await project(tasks, inventory).play(['-v'], withAnsible('2.20'))).succeeded();
}

const pythons = async () => (await host.attempt('grep -ls "[c]ode-" /proc/[0-9]*/cmdline')).stdout;

/** A Python that starts in the same instant as a change of the host is not kept, so two calls make sure of one. */
const WARM_UP = 'run: {}, loop: [1, 2]';

test('each call starts from the same state, with its own environment', async () => {
  const look = `answer = [os.getcwd(), os.umask(0o22), os.environ.get('COLOUR'), hasattr(basic, 'mark'), sys.argv[1:], os.listdir('/proc/self/fd'), time.tzname[0]]`;
  const run = await play(`
    - { name: fresh, run: { code: "${look}" } }
    - { ${WARM_UP} }
    - { name: spoil, run: { code: "os.chdir('/'); os.umask(0); os.environ['COLOUR'] = basic.mark = 'x'; os.setsid()" } }
    - { name: forked, run: { code: "${look}" } }
    - { name: chance, run: { code: "import random; answer = random.random()" }, loop: [1, 2, 3] }
    - name: colours
      run: { code: "answer = os.environ['COLOUR'] + time.tzname[0]" }
      environment: { COLOUR: "{{ item }}", TZ: "{{ item }}{{ item }}{{ item }}3" }
      loop: [A, A, B, C, D, E, F, A]
    - { name: count, shell: 'grep -ls "[c]ode-" /proc/[0-9]*/cmdline | wc -l' }
    - { ${WARM_UP}, no_log: true, environment: { TOKEN: hunter-two } }
    - { name: exposed, shell: 'grep -ls "hunter-[t]wo" /proc/[0-9]*/environ | wc -l' }
    - { ${WARM_UP} }
    - { run: {}, register: last }
    - command: kill -9 {{ last.server }}
    - { name: after, run: { code: answer = 1 } }
  `);
  const answers = (name: string) => run.task(name).items.map(({ result }) => result?.answer);
  expect(run.task('fresh').result?.server).toBeNull();
  expect(run.task('spoil').result?.server).toMatch(/\d/);
  expect(run.task('forked').result).toEqual({ ...run.task('fresh').result, server: run.task('spoil').result?.server });
  expect(new Set(answers('chance')).size).toBe(3);
  expect(answers('colours')).toEqual(['AAAA', 'AAAA', 'BBBB', 'CCCC', 'DDDD', 'EEEE', 'FFFF', 'AAAA']);
  expect(run.task('count').result?.stdout).toBe('4');
  expect(run.task('exposed').result?.stdout).toBe('0');
  expect(run.task('after').result?.answer).toBe(1);
  expect(await pythons()).toBe('');
});

const ENDINGS = [
  "print('stray'); answer = 1",
  "print('half', flush=True); os._exit(3)",
  "sys.exit('in words')",
  'os.kill(os.getpid(), signal.SIGKILL)',
  "atexit.register(print, 'handler'); threading.Timer(0.1, print, ['thread']).start(); sys.exit(4)",
  "basic.left = open('/dev/stdout', 'w'); basic.left.write('not closed'); sys.exit(5)",
  "class Last:\n  def __del__(self, write=os.write): write(1, b'freed')\nlast = Last(); sys.exit(6)",
  "import ctypes; ctypes.CDLL(None).puts(b'from C'); sys.exit(7)",
  "if os.fork(): os.wait()\nelse: sys.exit(0)\ntry: os.wait()\nexcept ChildProcessError: answer = 'no other child'",
  "subprocess.Popen(['sleep', '30']); answer = 'holds the output'",
];

test('a fork ends as a fresh Python does', async () => {
  const endings = `run: { code: "{{ item }}" }, loop: ${JSON.stringify(ENDINGS)}, ignore_errors: true`;
  const run = await play(`
    - { ${WARM_UP} }
    - { run: {}, register: before }
    - { ${endings}, register: forked }
    - { ${endings}, register: fresh, vars: { ansible_python_interpreter: nice python3 } }
    - { name: same, debug: { msg: "{{ before.server is string and before.server == forked.results[-1].server }}" } }
    - { name: forked, debug: { msg: "{{ forked.results }}" } }
    - { name: fresh, debug: { msg: "{{ fresh.results }}" } }
  `);
  const { fresh, forked, same } = printed(run);
  const withoutServer = (results: unknown) => (results as object[]).map((result) => ({ ...result, server: null }));
  expect(same).toBe(true);
  expect(withoutServer(forked)).toEqual(withoutServer(fresh));
  expect(forked).toMatchObject([
    { answer: 1 },
    { rc: 3, module_stdout: 'half\n' },
    { rc: 1 },
    { rc: 137 },
    { module_stdout: 'thread\nhandler\n' },
    { module_stdout: 'not closed' },
    { module_stdout: 'freed' },
    { module_stdout: 'from C\n' },
    { answer: 'no other child' },
    { answer: 'holds the output' },
  ]);
});

test('a call sees what earlier tasks did to libraries, the interpreter and the login', async () => {
  const packages = '/usr/local/lib/python3.11/dist-packages';
  // module_utils.basic imports systemd.journal if it can, so this library is loaded before the fork.
  const library = (version: number) =>
    `mkdir -p ${packages}/systemd; echo 'V = ${version}; sendv = send = lambda *a, **k: 0' >${packages}/systemd/journal.py; rm -rf ${packages}/systemd/__pycache__`;
  const version = "getattr(sys.modules.get('systemd.journal'), 'V', None)";
  const changes: [string, string, unknown][] = [
    [library(1), version, 1],
    [library(2), version, 2],
    [`rm -r ${packages}/systemd`, version, null],
    [`echo /srv >${packages}/more.pth`, "'/srv' in sys.path", true],
    [`echo /mnt >${packages}/more.pth`, "'/srv' in sys.path", false],
    ['ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime', 'time.timezone', -32400],
    ["echo 'root soft nofile 777' >/etc/security/limits.d/few.conf", 'resource.getrlimit(7)[0]', 777],
    [
      `printf '#!/bin/sh\\nWRAPPED=$(cat /srv/word) exec /usr/bin/python3 "$@"' >/usr/local/bin/python3; chmod +x /usr/local/bin/python3; echo one >/srv/word`,
      "os.environ.get('WRAPPED')",
      'one',
    ],
    ['echo two >/srv/word', "os.environ.get('WRAPPED')", 'two'],
  ];
  const block = changes.flatMap(([shell, expression], at) => [
    { name: `before ${at}`, run: {}, loop: [1, 2, 3] },
    { shell },
    { name: `after ${at}`, run: { code: `answer = ${expression}` } },
  ]);
  const always = [{ shell: `rm -f /usr/local/bin/python3 ${packages}/more.pth` }];
  const vars = { ansible_python_interpreter: '/usr/bin/env python3' };
  const run = await play(`- ${JSON.stringify({ become: true, vars, block, always })}`);
  expect(changes.map((_, at) => run.task(`after ${at}`).result?.answer)).toEqual(changes.map(([, , answer]) => answer));
  const wasWarm = changes.map((_, at) => run.task(`before ${at}`).items.at(-1)?.result?.server !== null);
  expect(wasWarm).toEqual([...changes.slice(1).map(() => true), false]);
});

test('a timeout ends the module and its commands, and no account or mount is kept busy', async () => {
  const run = await play(`
    - { ${WARM_UP} }
    - { name: daemon, run: { code: "subprocess.Popen(['sleep', '601'], stdout=-3, stderr=-3)" } }
    - { name: slow, run: { code: "subprocess.run(['sleep', '602'])" }, timeout: 2, ignore_errors: true }
    - name: left
      shell: cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -o -e 'sleep 60[12]' -e '[c]ode-'
      register: left
      until: left.stdout_lines | length < 2
      retries: 30
      delay: 1
    - become: true
      block:
        - user: { name: passing }
        - { name: passing, ${WARM_UP}, become_user: passing }
        - user: { name: passing, state: absent }
        - shell: mount -t tmpfs none /mnt && cp /usr/bin/python3 /mnt/ && mount -t tmpfs none /media
        - { ${WARM_UP}, vars: { ansible_python_interpreter: /mnt/python3 } }
        - { name: scratch, ${WARM_UP}, become_user: nobody, vars: { ansible_remote_tmp: /media } }
        - command: umount /mnt /media
  `);
  expect(run.task('daemon').result?.server).toMatch(/\d/);
  expect(run.task('slow').result?.msg).toContain('Timed out');
  expect(run.task('left').result?.stdout).toBe('sleep 601');
  for (const name of ['passing', 'scratch']) expect(run.task(name).items[1]?.result?.server).toMatch(/\d/);
});

test.for(VERSIONS)(
  'bash passes on large arguments and tells none of a crash, with ansible-core %s',
  async (version) => {
    const crash = "run: { code: 'os.kill(os.getpid(), 9) # hunter-two' }, ignore_errors: true";
    const tasks = `
    - { name: fresh, ${crash} }
    - { ${WARM_UP} }
    - { name: forked, ${crash} }
    - { name: large, run: { code: "answer = len('{{ 'x' * 100000 }}')" } }
  `;
    const args = ['-v', '-e', 'ansible_shell_executable=/bin/bash'];
    const run = (await project(tasks).play(args, withAnsible(version))).succeeded();
    expect(run.task('large').result).toMatchObject({ answer: 100000, server: expect.any(String) });
    for (const name of ['fresh', 'forked']) {
      expect(run.task(name).result).toMatchObject({ rc: 137, msg: expect.stringContaining('Killed') });
      expect(JSON.stringify(run.task(name).result)).not.toContain('hunter-two');
    }
  },
);

test('calls that hosts delegate to one machine run side by side', async () => {
  const names = ['a', 'b', 'c'];
  const meet = `open('/tmp/met-{{ item }}-{{ inventory_hostname }}', 'w')\\nwhile sum(name.startswith('met-{{ item }}') for name in os.listdir('/tmp')) < 3: time.sleep(0.02)\\nanswer = '{{ inventory_hostname }}{{ item }}'`;
  const run = await play(
    `- { name: meet, run: { code: "${meet}" }, loop: [1, 2, 3], delegate_to: a, timeout: 60 }`,
    names.map((name) => host.inventoryLine('deploy', name)).join('\n'),
  );
  for (const name of names) {
    expect(run.task('meet', name).items.map(({ result }) => result?.answer)).toEqual([1, 2, 3].map((at) => name + at));
  }
  expect(await pythons()).toBe('');
});

test('nothing is left when the controller is killed', async () => {
  const waiting = project(`
    - { ${WARM_UP} }
    - { ${WARM_UP}, become: true }
    - command: touch /tmp/waiting
    - pause: { seconds: 600 }
  `);
  const controller = waiting.start(['play', 'site.yml', '-i', 'inventory'], withAnsible('2.20'));
  await vi.waitFor(() => host.sh('test -e /tmp/waiting'), { timeout: 60_000, interval: 200 });
  expect((await pythons()).trim().split('\n')).toHaveLength(2);
  controller.kill('SIGKILL');
  await vi.waitFor(async () => expect(await pythons()).toBe(''), { timeout: 30_000, interval: 200 });
});
