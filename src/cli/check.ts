// `runner check`
import { resolve } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { checkPlays } from '../check/check.ts';
import { asJson, asSarif, asText, safeReport, type SafeReport } from '../check/formats.ts';
import { loadPlaybooks, startSurvey } from '../check/survey/walk.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { Masker } from '../report/safe/masker.ts';
import { describePath } from '../report/safe/problem.ts';
import { wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import type { InventoryFlags, ModuleFlags } from './flags.ts';
import { EXIT_ON_ERRORS, inspecting, type Inspecting } from './inspecting.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

export interface CheckFlags extends InventoryFlags, Pick<ModuleFlags, 'modulePath'> {
  readonly format: 'text' | 'json' | 'sarif';
}

export async function check(playbooks: readonly string[], flags: CheckFlags): Promise<number> {
  const looking = inspecting(flags);
  const { findings, secrets, settings } = looking;
  const { project, variables, limit, hasInventory } = await open(looking, flags, playbooks);
  const survey = startSurvey(project, variables, findings);
  const report = await checkPlays(survey, loadPlaybooks(survey, playbooks), { limit, hasInventory });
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
  looking: Inspecting,
  flags: CheckFlags,
  playbooks: readonly string[],
): Promise<Workspace & { hasInventory: boolean }> {
  const { findings } = looking;
  let isWhole = true;
  const passOver = (source: string): void => {
    isWhole = false;
    findings.passOver({
      code: 'dynamic-inventory',
      message: `${describePath(source)} is passed over: it would have to be run`,
    });
  };
  const isNeedless = (code: string): boolean => code === 'no-inventory' || (code === 'unmatched-pattern' && !isWhole);
  const warn: Warn = (warning) => (isNeedless(warning.code) ? undefined : looking.warn(warning));
  const surroundings = { ...looking, warn, inspection: { ...looking.inspection, passOver } };
  try {
    const workspace = await openWorkspace(surroundings, flags, playbooks);
    return { ...workspace, hasInventory: isWhole && workspace.variables.inventory.hostNames().length > 0 };
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    // ansible.cfg often names an inventory that each user has to write, so its absence is only a warning.
    const isOnlyConfigured = flags.inventory === undefined && error.code === 'missing-file';
    // The hosts that --limit names may be among those that were passed over.
    if (isWhole || error.code !== 'empty-limit') findings.add(isOnlyConfigured ? 'warning' : 'error', error);
    findings.hasBlindSpots = true;
    const { limit: _limit, ...unlimited } = flags;
    return {
      ...(await openWorkspace(surroundings, { ...unlimited, inventory: [','] }, playbooks)),
      hasInventory: false,
    };
  }
}
