// `runner check`
import { resolve } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { checkPlays } from '../check/check.ts';
import { asJson, asSarif, asText, safeReport, type SafeReport } from '../check/formats.ts';
import { loadPlaybooks, startScan } from '../check/scan/walk.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { Masker } from '../report/safe/masker.ts';
import { describePath } from '../report/safe/problem.ts';
import { wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import type { InventoryFlags, ModuleFlags } from './flags.ts';
import { EXIT_ON_ERRORS, inspectionContext, type InspectionContext } from './inspection-context.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

export interface CheckFlags extends InventoryFlags, Pick<ModuleFlags, 'modulePath'> {
  readonly format: 'text' | 'json' | 'sarif';
}

export async function check(playbooks: readonly string[], flags: CheckFlags): Promise<number> {
  const context = inspectionContext(flags);
  const { findings, secrets, settings } = context;
  const { project, variables, limit, hasInventory } = await open(context, flags, playbooks);
  const scan = startScan(project, variables, findings);
  const report = await checkPlays(scan, loadPlaybooks(scan, playbooks), { limit, hasInventory });
  const safe = safeReport(report, new Masker(secrets));
  print(
    flags.format === 'text' ? asText(safe, wantsColour(process.stdout, settings)) : forPrograms(safe, flags, playbooks),
  );
  return report.findings.some(({ level }) => level === 'error') ? EXIT_ON_ERRORS : 0;
}

function forPrograms(report: SafeReport, { format }: CheckFlags, [playbook]: readonly string[]): string {
  const data = format === 'json' ? asJson(report) : asSarif(report, manifest.version, resolve(playbook!));
  return `${JSON.stringify(data, undefined, 2)}\n`;
}

/** Opens the workspace. If the inventory cannot be read, that is reported and the check goes on without one. */
async function open(
  context: InspectionContext,
  flags: CheckFlags,
  playbooks: readonly string[],
): Promise<Workspace & { hasInventory: boolean }> {
  const { findings } = context;
  let isWhole = true;
  const onDynamicSource = (source: string): void => {
    isWhole = false;
    findings.reportUnchecked({
      code: 'dynamic-inventory',
      message: `${describePath(source)} is passed over: it would have to be run`,
    });
  };
  const onVarsPlugin = (name: string): void => {
    findings.hasUnknownVariables = true;
    findings.reportUnchecked({
      code: 'vars-plugin',
      message: `the vars plugin "${name}" is passed over: it would have to be run`,
    });
  };
  const isNeedless = (code: string): boolean => code === 'no-inventory' || (code === 'unmatched-pattern' && !isWhole);
  const warn: Warn = (warning) => (isNeedless(warning.code) ? undefined : context.warn(warning));
  const commandContext = { ...context, warn, inspection: { ...context.inspection, onDynamicSource, onVarsPlugin } };
  try {
    const workspace = await openWorkspace(commandContext, flags, playbooks);
    return { ...workspace, hasInventory: isWhole && workspace.variables.inventory.hostNames().length > 0 };
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    // ansible.cfg often names an inventory that each user has to write, so its absence is only a warning.
    const isOnlyConfigured = flags.inventory === undefined && error.code === 'missing-file';
    // The hosts that --limit names may be among those that were passed over.
    if (isWhole || error.code !== 'empty-limit') findings.add(isOnlyConfigured ? 'warning' : 'error', error);
    findings.hasUnknownVariables = true;
    const { limit: _limit, ...unlimited } = flags;
    return {
      ...(await openWorkspace(commandContext, { ...unlimited, inventory: [','] }, playbooks)),
      hasInventory: false,
    };
  }
}
