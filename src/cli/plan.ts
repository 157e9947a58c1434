import { Planner } from '../engine/plan/planner.ts';
import { playSession, type PlanFlags } from './play.ts';
import { runSession } from './session/session.ts';

export async function plan(playbooks: readonly string[], flags: PlanFlags): Promise<number> {
  const session = playSession(playbooks, { ...flags, check: true, diff: true, flushCache: false });
  if (flags.out === undefined) return runSession({ ...session, planner: new Planner(flags.probe ?? false) });
  return runSession((await import('./plan-file/save.ts')).savingSession(session, flags, flags.out));
}
