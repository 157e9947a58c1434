// The context of `check` and `explain`, which analyse a project without running it.
import { Findings } from '../check/findings.ts';
import { inspection, type Inspection } from '../check/inspection.ts';
import { resolvePath } from '../config/kinds.ts';
import type { Settings } from '../config/settings.ts';
import { isFile } from '../files/search.ts';
import { neverAskForAnsible } from '../project/ansible.ts';
import { Secrets } from '../values/secrets.ts';
import type { ModuleFlags } from './flags.ts';
import { readSettings, type CommandContext } from './context.ts';
import { TerminalPrompter } from './terminal-prompter.ts';

/** The same exit code as for a playbook that does not load. */
export const EXIT_ON_ERRORS = 4;

export interface InspectionContext extends CommandContext {
  readonly inspection: Inspection;
  readonly findings: Findings;
}

export function inspectionContext(flags: ModuleFlags): InspectionContext {
  const findings = new Findings();
  const { warn } = findings;
  const settings = withoutMissingPasswords(readSettings(warn, flags.modulePath));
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

/** Drops the configured vault passwords that are missing, as they often are in CI. One that a flag names is still required. */
function withoutMissingPasswords(settings: Settings): Settings {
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
