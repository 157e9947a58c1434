import type { Place } from './place.ts';

/** Neighbouring tasks mostly see the same layers of variables, and putting those together takes work. */
export class ScopeWatch {
  private last: readonly unknown[] = [];

  /** Whether this place may see other layers than the one that was asked about before it. */
  hasChanged({ stage, task: { context } }: Place): boolean {
    const now = [stage, stage.play.additions.publicRoles.length, context.role, context.vars, context.includeParams];
    const isSame = now.every((part, index) => part === this.last[index]);
    this.last = now;
    return !isSame;
  }
}
