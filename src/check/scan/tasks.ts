// What a task says, for the rules that know particular modules.
import { readArguments, type WrittenArguments } from '../../project/arguments.ts';
import type { Task, Written } from '../../project/model.ts';
import { orUndefined } from '../unknowable.ts';

export function runsModule({ runs }: Task, name: string): boolean {
  return typeof runs === 'object' && runs.name === `ansible.builtin.${name}`;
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
