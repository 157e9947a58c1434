import { Planner } from '../engine/plan/planner.ts';
import { playSession, type PlayFlags } from './play.ts';
import { runSession } from './session/session.ts';

export interface PlanFlags extends PlayFlags {
  readonly probe?: boolean;
}

export function plan(playbooks: readonly string[], flags: PlanFlags): Promise<number> {
  const session = playSession(playbooks, { ...flags, check: true, diff: true, flushCache: false });
  return runSession({ ...session, planner: new Planner(flags.probe ?? false) });
}
