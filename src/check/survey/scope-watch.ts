import type { Place } from './place.ts';

/** Lets a rule skip building a scope, which is slow, when a task has the same variable layers as the one before. */
export class ScopeWatch {
  private last: readonly unknown[] = [];

  /** Whether this task may have other layers than the task of the previous call. */
  hasChanged({ stage, task: { context } }: Place): boolean {
    const now = [stage, stage.play.additions.publicRoles.length, context.role, context.vars, context.includeParams];
    const isSame = now.every((part, index) => part === this.last[index]);
    this.last = now;
    return !isSame;
  }
}
