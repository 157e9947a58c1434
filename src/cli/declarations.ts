import type { Command } from 'commander';
import { declareApply } from './commands/apply.ts';
import { declareCheck } from './commands/check.ts';
import { declareCompletion } from './commands/completion.ts';
import { declareConfig } from './commands/config.ts';
import { declareDoc } from './commands/doc.ts';
import { declareExplain } from './commands/explain.ts';
import { declareHistory } from './commands/history.ts';
import { declareInit } from './commands/init.ts';
import { declareInstall } from './commands/install.ts';
import { declareInventory } from './commands/inventory.ts';
import { declarePlan } from './commands/plan.ts';
import { declarePlay } from './commands/play.ts';
import { declarePull } from './commands/pull.ts';
import { declareReport } from './commands/report.ts';
import { declareRun } from './commands/run.ts';
import { declareSchema } from './commands/schema.ts';
import { declareShims } from './commands/shims.ts';
import { declareUndo } from './commands/undo.ts';
import { declareVault } from './commands/vault.ts';

/**
 * Every command, in the order of `--help`. Each is `commands/NAME.ts`, which only declares flags and loads the rest lazily.
 * Where they can, its examples work in the project that `runner init` writes.
 */
export const declarations: readonly ((program: Command) => void)[] = [
  declarePlay,
  declarePlan,
  declareApply,
  declareUndo,
  declareRun,
  declarePull,
  declareCheck,
  declareExplain,
  declareDoc,
  declareSchema,
  declareInventory,
  declareVault,
  declareConfig,
  declareHistory,
  declareReport,
  declareInstall,
  declareInit,
  declareShims,
  declareCompletion,
];
