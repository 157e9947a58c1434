import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';
import { writeTree } from '../support/tiny-packages.ts';

/** `wheel NAME VERSION CODE [REQUIREMENT]` */
const WHEEL = `#!/usr/bin/python3
import base64, hashlib, sys, zipfile
name, version, code, *needs = sys.argv[1:]
info = f'{name}-{version}.dist-info/'
files = {
    name + '.py': code,
    info + 'METADATA': f'Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n' + ''.join(f'Requires-Dist: {one}\\n' for one in needs),
    info + 'WHEEL': 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n',
}
digest = lambda text: base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip('=')
files[info + 'RECORD'] = ''.join(f'{path},sha256={digest(text)},{len(text)}\\n' for path, text in files.items()) + info + 'RECORD,,\\n'
with zipfile.ZipFile(f'/srv/wheels/{name}-{version}-py3-none-any.whl', 'w') as archive:
    for path, text in files.items():
        archive.writestr(path, text)
`;

test("pip's packages and environments go back, unless something later needs them", async () => {
  const host = await bootHost({ packages: ['python3-venv'] });
  writeTree(host.root, { '/usr/bin/wheel': WHEEL });
  const install = '/srv/venv/bin/pip -q install --no-index -f /srv/wheels';
  await host.sh(`mkdir /srv/wheels; wheel demo 1 a; wheel demo 2 b; wheel old 1 c; wheel lib 1 d
    wheel app 1 e lib; wheel later 1 f lib; python3 -m venv /srv/venv; ${install} demo==1 old`);
  const snapshot = () =>
    host.sh(`ls /srv; find /srv/venv -type f ! -name '*.pyc' ! -name RECORD -exec cksum {} + | sort`);
  const before = await snapshot();
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'site.yml': playbook(
      `
      - pip: { name: [demo==2, app], virtualenv: /srv/venv }
      - pip: { name: old, state: absent, executable: /srv/venv/bin/pip }
      - pip: { name: demo==1, virtualenv: shop/venv, chdir: /srv, virtualenv_command: python3 -m venv }
      - pip: { name: [demo==2, app], virtualenv: /srv/shop/venv }
      - copy: { content: x, dest: /srv/shop/venv/bin/tool }`,
      { environment: { PIP_NO_INDEX: '1', PIP_FIND_LINKS: '/srv/wheels' } },
    ),
  });
  (await project.play(['--undoable'])).succeeded();
  await host.sh(`${install} later; wheel old 1 forged; echo rows >/srv/shop/venv/data`);
  const first = await project.runner(['undo']);
  expect(first.status, first.stdout).toBe(2);
  for (const line of [
    'restored /srv/venv: Python package demo',
    'removed /srv/venv: Python package app',
    'left /srv/venv: Python package lib: later needs it',
    'left Python package old: what the index has as version 1 is not what was installed',
    'left virtualenv /srv/shop/venv: it holds other data, such as /srv/shop/venv/data',
  ])
    expect(first.stdout).toContain(line);

  await host.sh('/srv/venv/bin/pip -q uninstall -y later; wheel old 1 c; rm /srv/shop/venv/data');
  expect((await project.runner(['undo'])).succeeded().stdout).toContain('removed virtualenv /srv/shop/venv');
  expect(await snapshot()).toBe(before);
}, 400_000);
