import type { TaskVisit } from './state.ts';

/** Lets a rule skip building a scope, which is slow, when a task has the same variable layers as the one before. */
export class ScopeChanges {
  private last: readonly unknown[] = [];

  /** Whether this task may have other layers than the task of the previous call. */
  hasChanged({ playScan, task: { context } }: TaskVisit): boolean {
    const now = [
      playScan,
      playScan.play.additions.publicRoles.length,
      context.role,
      context.vars,
      context.includeParams,
    ];
    const isSame = now.every((part, index) => part === this.last[index]);
    this.last = now;
    return !isSame;
  }
}
