// What a task says, and the traits of its module.
import { readArguments, type WrittenArguments } from '../../project/arguments.ts';
import type { Task, Written } from '../../project/model.ts';
import type { Traits } from '../../sdk/catalog.ts';
import { orUndefined } from '../unknowable.ts';
import type { TaskVisit } from './state.ts';

export function traitsAt({ playScan, task }: TaskVisit): Traits {
  return playScan.project.modules.traitsOf(task.runs);
}

/** A task's arguments. There are none if they cannot be parsed. */
export function argumentsOf(task: Task, freeForm?: string, others: readonly string[] = []): WrittenArguments {
  const syntax = { freeForm: freeForm && '', names: [...(freeForm ? [freeForm] : []), ...others] };
  const { named, computed } = orUndefined(() => readArguments(task, syntax)) ?? { named: [], computed: [] };
  return {
    named: new Map<string, Written>([...named].map(([name, written]) => [name || freeForm!, written])),
    computed,
  };
}
