// The surroundings of the commands that only look at a project.
import { Findings } from '../check/findings.ts';
import { inspection } from '../check/inspection.ts';
import { resolvePath } from '../config/kinds.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { isFile } from '../files/search.ts';
import { neverAskForAnsible } from '../project/ansible.ts';
import { Secrets } from '../values/secrets.ts';
import type { ModuleFlags } from './flags.ts';
import { withModulePath } from './module-path.ts';
import { TerminalPrompter } from './terminal-prompter.ts';
import type { Surroundings } from './workspace.ts';

export function inspecting(
  flags: ModuleFlags,
): Surroundings & Required<Pick<Surroundings, 'inspection'>> & { findings: Findings } {
  const findings = new Findings();
  const { warn } = findings;
  const loaded = loadSettings({ env: process.env, cwd: process.cwd(), warn });
  const settings = withVaultsAtHand(withModulePath(loaded, flags.modulePath));
  neverAskForAnsible(settings);
  return {
    findings,
    settings,
    warn,
    secrets: new Secrets(),
    prompter: new TerminalPrompter(),
    inspection: inspection(findings),
  };
}

/** A project's settings often name a password that CI does not have. Only a flag makes one necessary. */
function withVaultsAtHand(settings: Settings): Settings {
  const exists = (source: string): boolean => isFile(resolvePath(source, { env: process.env, cwd: process.cwd() }));
  const file = settings.get('DEFAULT_VAULT_PASSWORD_FILE');
  return settings.with({
    DEFAULT_ASK_VAULT_PASS: false,
    DEFAULT_VAULT_PASSWORD_FILE: file && exists(file) ? file : '',
    DEFAULT_VAULT_IDENTITY_LIST: settings
      .get('DEFAULT_VAULT_IDENTITY_LIST')
      .filter((id) => exists(id.replace(/^[^@]*@/, ''))),
  });
}
