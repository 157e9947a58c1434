import { arg, defineModule, fail, queryProgram, requireProgram, sh, type Plan } from 'playbook-runner';
import { setting } from '../../packages/manager/setting.ts';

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
  plan({ name, selection: after }, before): Plan {
    const script = sh`printf '%s %s\n' ${name} ${after} | dpkg --set-selections`;
    const change = setting.plan({
      resources: [`package-selection:${name}`],
      subject: name,
      before: `${before}\n`,
      after: `${after}\n`,
      script,
    });
    return { changes: before === after ? [] : [change], result: { before, after } };
  },
});
