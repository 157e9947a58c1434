import { arg, defineModule, fail, queryProgram, requireProgram, sh, type Forecast, type Plan } from 'playbook-runner';
import { setting } from '../../packages/manager/setting.ts';
import { consultPackages, PlannedPackages, plannedSettings } from '../../packages/planned/model.ts';
import { UNDO_MARKS } from '../../packages/undo/apt.ts';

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
    const planned = host.forecast && plannedSelection(host.forecast, name);
    const script = sh`${requireProgram('dpkg')}; dpkg --get-selections -- ${name}`;
    const stdout = planned ?? (await queryProgram(host, script, { reads: [] })).stdout;
    // dpkg would list what a wildcard matches, but selects only by name.
    const before = /[*?[]/.test(name) ? undefined : stdout.split(/\s+/)[1];
    return before ?? fail(`Failed to find package '${name}' to perform selection '${selection}'.`);
  },
  plan({ name, selection: after }, before): Plan {
    const script = sh`printf '%s %s\n' ${name} ${after} | dpkg --set-selections`;
    const change = setting.plan({
      resources: [`package-selection:${name}`],
      value: after,
      subject: name,
      before: `${before}\n`,
      after: `${after}\n`,
      script,
      inverse: UNDO_MARKS,
    });
    return { changes: before === after ? [] : [change], result: { before, after } };
  },
});

/** What dpkg would print, if a planned change bears on the package. */
function plannedSelection(forecast: Forecast, name: string): string | undefined {
  forecast.doubtIfUnknown(`package-selection:${name}`);
  consultPackages(forecast, [name]);
  const status = forecast.model(PlannedPackages).packages.get(name)?.status;
  if (status === 'not-installed') return '';
  const usual = status && (status === 'installed' ? 'install' : 'deinstall');
  const selection = plannedSettings(forecast, 'package-selection').get(name) ?? usual;
  return selection && `${name} ${selection}`;
}
