import fs from 'node:fs';
import path from 'node:path';
import type { Files, ProjectFolder } from '../../support/folder.ts';

/** An environment whose PATH has the tools that a local shell needs, the project's `bin`, and no Ansible or Python. */
export function barePath(project: ProjectFolder): { env: Record<string, string> } {
  const folder = project.path('bin');
  fs.mkdirSync(folder, { recursive: true });
  for (const tool of 'sh cat chmod env head id mkdir mkfifo mv rm rmdir setsid sleep stat'.split(' ')) {
    const found = ['/usr/bin', '/bin'].map((place) => path.join(place, tool)).find((file) => fs.existsSync(file));
    if (found && !fs.existsSync(path.join(folder, tool))) fs.symlinkSync(found, path.join(folder, tool));
  }
  return { env: { PATH: folder } };
}

const CORE = 'venv/lib/python3.12/site-packages/ansible';
export const USES_ANSIBLE = 'from ansible.module_utils.basic import AnsibleModule\n';

/** The files of an installed Ansible, with a Python that only leaves the file `started`. */
export const STAND_IN_ANSIBLE: Files = {
  'venv/pyvenv.cfg': '',
  'venv/bin/python': '#!/bin/sh\n: >started\n',
  [`${CORE}/release.py`]: "__version__ = '2.20.0'\n",
  [`${CORE}/modules/expect.py`]: USES_ANSIBLE,
  [`${CORE}/config/ansible_builtin_runtime.yml`]: `
    # A table in the layout of ansible-core's.
    plugin_routing:
      lookup:
        total:
          redirect: other.kind.total
      modules:
        total:
          redirect: acme.shop.sum
        portage:
          redirect: community.general.portage
        include:
          tombstone:
            warning_text: Use include_tasks.
    action_groups:
      till:
        - metadata:
            extend_group:
              - acme.shop.till
  `,
};

export const SITE_COLLECTIONS = 'venv/lib/python3.12/site-packages/ansible_collections';
