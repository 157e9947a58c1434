import { arg, defineModule, fail, queryProgram, requireProgram, sh, type Host, type Plan } from 'playbook-runner';
import { runUnattended } from '../../packages/manager/apt-get.ts';
import { LOCK_TIMEOUT } from '../shared.ts';

export default defineModule({
  name: 'dpkg_selections',
  summary: 'Hold a Debian package at its version, or release it.',
  args: {
    name: arg.string({ required: true, doc: 'The package.' }),
    selection: arg.choice(['install', 'hold', 'deinstall', 'purge'], {
      required: true,
      doc: 'What dpkg is to do with it.',
    }),
  },
  returns: { before: 'The selection before.', after: 'The selection now.' },
  notes: ['As in Ansible, nothing is installed or removed.'],
  example: `- dpkg_selections:
    name: postgresql-15
    selection: hold`,
  async read({ name, selection }, host): Promise<string> {
    const { stdout } = await queryProgram(host, sh`${requireProgram('dpkg')}; dpkg --get-selections -- ${name}`);
    // dpkg would list what a wildcard matches, but selects only by name.
    const before = /[*?[]/.test(name) ? undefined : stdout.split(/\s+/)[1];
    return before ?? fail(`Failed to find package '${name}' to perform selection '${selection}'.`);
  },
  plan({ name, selection: after }, before, { signal }): Plan {
    const apply = async (host: Host): Promise<void> => {
      const command = sh`printf '%s %s\n' ${name} ${after} | dpkg --set-selections`;
      const { rc, stdout, stderr } = await runUnattended(host, () => command, { lockTimeout: LOCK_TIMEOUT, signal });
      if (rc !== 0) fail(stderr.trim(), { rc, stdout, stderr });
    };
    const changes = before === after ? [] : [{ subject: name, before: `${before}\n`, after: `${after}\n`, apply }];
    return { changes, result: { before, after } };
  },
});
