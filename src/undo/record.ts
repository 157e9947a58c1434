// What the controller knows of an undoable run: where its stores are, and what it cannot undo. It holds no content.
import type { Access } from './access.ts';
import type { Store } from './store.ts';

/** A change that has no inverse. */
export interface Omission {
  readonly host: string;
  /** The task's name as written, and its file and line. */
  readonly task: string;
  readonly at: string;
  readonly reason: string;
}

/** Each is noted before the change that it concerns. A machine is known by a number. */
export type Note =
  | { readonly store: Store; readonly machine: number }
  | { readonly access: Access; readonly host: string; readonly machine: number }
  | { readonly omission: Omission; readonly id: number }
  /** That action turned out to change nothing. */
  | { readonly withdrawn: number }
  /** All that has an inverse is undone on the host. */
  | { readonly undone: string };

export interface RecordedMachine {
  readonly stores: Store[];
  /** By host, the ways that the run took to it, the latest first. */
  readonly hosts: Map<string, Access[]>;
}

export class RunRecord {
  readonly machines = new Map<number, RecordedMachine>();
  readonly omissions = new Map<number, Omission>();
  readonly undone = new Set<string>();

  add(note: Note): void {
    if ('omission' in note) this.omissions.set(note.id, note.omission);
    else if ('withdrawn' in note) this.omissions.delete(note.withdrawn);
    else if ('undone' in note) this.undone.add(note.undone);
    else {
      const machine = this.machines.get(note.machine) ?? { stores: [], hosts: new Map<string, Access[]>() };
      this.machines.set(note.machine, machine);
      if ('store' in note) machine.stores.push(note.store);
      else machine.hosts.set(note.host, [note.access, ...(machine.hosts.get(note.host) ?? [])]);
    }
  }

  /** Those that the run changed, and that are not undone. */
  get hosts(): string[] {
    const recorded = [...this.machines.values()].flatMap(({ hosts }) => [...hosts.keys()]);
    const all = new Set([...recorded, ...Array.from(this.omissions.values(), ({ host }) => host)]);
    return [...all].filter((host) => !this.undone.has(host));
  }
}

export function describeOmission({ task, at, reason }: Omission): string {
  return `"${task}" (${at}): ${reason}`;
}
