import { beforeAll, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { printed, VERSIONS, withAnsible } from './support.ts';

let host: LabHost;

beforeAll(async () => {
  host = await bootHost({ packages: ['postgresql', 'python3-psycopg2', 'python3-cryptography', 'acl'] });
  await host.sh('systemctl start postgresql && until pg_isready -q; do sleep 0.2; done');
});

// `own` keeps the two tools' work apart on one host. runner's own modules lack `configuration` and `connect_params`.
const COLLECTIONS = `
  - become: true
    become_user: postgres
    block:
      - community.postgresql.postgresql_user: { name: "{{ own }}", password: correct-horse, configuration: { work_mem: 8MB } }
      - postgresql_schema: { name: "{{ own }}", owner: "{{ own }}", login_db: postgres }
      - community.postgresql.postgresql_query:
          { login_db: postgres, query: "select current_user, 1.5::float as n", connect_params: { connect_timeout: 60 } }
        register: asked
  - become: true
    block:
      # runner's own module lacks this curve, and hands the task over.
      - community.crypto.openssl_privatekey: { path: "/etc/{{ own }}.key", type: ECC, curve: secp224r1 }
      - community.crypto.openssl_publickey: { path: "/etc/{{ own }}.pub", privatekey_path: "/etc/{{ own }}.key" }
      - community.general.sudoers: { name: "{{ own }}", user: nobody, commands: /bin/true }
  - name: show
    debug: { msg: "{{ asked.query_result }}" }
`;

test('community modules do what they do under Ansible, once', async () => {
  const project = scratchProject({ inventory: host.inventoryLine('deploy'), 'site.yml': playbook(COLLECTIONS) });
  const theirs = (await project.ansible(['-e', 'own=theirs'])).succeeded();
  const play = async () => (await project.play(['-e', 'own=ours'], withAnsible('2.20'))).succeeded();
  const first = await play();
  expect(first.recap).toEqual(theirs.recap);
  expect(printed(first)).toEqual(printed(theirs));
  expect(await host.sh('stat -c "%U %a" /etc/ours.key; cat /etc/sudoers.d/ours')).toBe(
    await host.sh('stat -c "%U %a" /etc/theirs.key; cat /etc/sudoers.d/theirs'),
  );
  expect(Object.values((await play()).recap)).toMatchObject([{ ok: 7, changed: 0 }]);
  expect(await host.sh('find /root /home /var/lib/postgresql /tmp /var/tmp -name "code-*"')).toBe('');
});

const PROBE = `
  #!/usr/bin/python
  import os, sys, time
  from ansible.module_utils.basic import AnsibleModule
  from ansible.module_utils.common.respawn import has_respawned, respawn_module

  module = AnsibleModule(
      {"token": {"no_log": True}, "sleep": {"type": "int", "default": 0}, "do": {}},
      supports_check_mode=True,
  )
  do = module.params["do"]
  if do == "raise":
      raise ValueError("out of range")
  if do == "respawn" and not has_respawned():
      respawn_module("/usr/bin/python3")
  if do == "warn":
      module.warn("careful now")
      module.deprecate("going away", version="9.9", collection_name="acme.shop")
  time.sleep(module.params["sleep"])
  commands = [open("/proc/%s/cmdline" % pid).read() for pid in (os.getpid(), os.getppid())]
  module.exit_json(
      changed=True,
      diff={"before": "old line\\n", "after": "new line\\n"},
      ansible_facts={"probed": do},
      seen={
          "uid": os.getuid(),
          "colour": os.environ.get("COLOUR"),
          "check": module.check_mode,
          "python": sys.executable,
          "respawned": has_respawned(),
          "exposed": any("hunter" in command for command in commands),
          "text": "{{ 6 * 7 }}",
      },
      sent=os.stat(sys.modules["ansible.module_utils.basic"].__file__).st_mtime_ns,
  )
`;

const KEYWORDS = `
  - { probe: { token: hunter-two }, register: plain }
  - { probe: {}, register: again, check_mode: true, diff: true, environment: { COLOUR: red } }
  - { probe: { do: respawn }, register: root, become: true }
  - { probe: { do: warn }, register: chosen, vars: { ansible_python_interpreter: /usr/bin/env /bin/python3 } }
  - { name: raise, probe: { do: raise }, ignore_errors: true }
  - { name: timeout, probe: { sleep: 600 }, timeout: 1, ignore_errors: true }
  - { probe: { do: poll }, register: polled, async: 120, poll: 1 }
  - { probe: { sleep: 1 }, register: job, async: 120, poll: 0 }
  - { async_status: { jid: "{{ job.ansible_job_id }}" }, register: status, until: status.finished, retries: 120, delay: 1 }
  - name: show
    debug:
      msg:
        plain: "{{ plain.seen }}"
        again: "{{ again.seen }}"
        root: "{{ root.seen }}"
        chosen: "{{ chosen.seen.python }}"
        once: "{{ plain.sent == again.sent }}"
        jobs: "{{ [polled.seen.text, probed, job.finished, status.seen.text, status.changed] }}"
        token: hunter-two
`;

test.for(VERSIONS)("a module heeds the task's keywords, with ansible-core %s", async (version) => {
  const project = scratchProject({
    inventory: host.inventoryLine('deploy'),
    'library/probe.py': PROBE,
    'site.yml': playbook(KEYWORDS),
  });
  const run = (await project.play([], withAnsible(version))).succeeded();
  expect(printed(run).show).toMatchObject({
    plain: { uid: 1000, colour: null, check: false, exposed: false, text: '{{ 6 * 7 }}' },
    again: { colour: 'red', check: true },
    root: { uid: 0, respawned: true },
    chosen: '/bin/python3',
    once: true,
    jobs: ['{{ 6 * 7 }}', 'poll', false, '{{ 6 * 7 }}', true],
  });
  expect(run.task('raise').result?.msg).toContain('ValueError: out of range');
  expect(run.task('timeout').result?.msg).toContain('Timed out');
  expect(run.stdout).toMatch(/-old line\n\+new line/);
  expect(run.stderr).toMatch(/careful now[^]*going away/);
  expect(run.stdout + run.stderr).not.toContain('hunter-two');
  expect(await host.sh('find /home/deploy -name "*.code"')).toBe('');
});

test('a host without Python runs a shell module, and says what a Python one needs', async () => {
  const bare = await bootHost({ image: 'busybox' });
  const project = scratchProject({
    inventory: bare.inventoryLine(),
    'library/probe.py': PROBE,
    'library/hello': '#!/bin/sh\n. "$1"\necho "{\\"msg\\": \\"hello $name\\"}"\n',
    'site.yml': playbook('- { name: shell, hello: name=you }\n- { name: python, probe: {} }'),
  });
  const run = await project.play(['-v'], withAnsible('2.20'));
  expect(run.task('shell').result?.msg).toBe('hello you');
  expect(run.task('python').result?.msg).toContain('needs Python 3 on the host');
});
