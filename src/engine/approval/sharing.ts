// Several hosts may work on one machine, as with `delegate_to`. Which of them comes first is chance, and so is which
// one makes a folder that all want, or what each finds in a file that all edit.
import { remember } from '../../values/remember.ts';
import type { ChangeDigest } from './digests.ts';
import type { PlannedStep, PlannedTask, PlanRecord } from './record.ts';

/** What several hosts do to one machine in one task. */
export interface SharedWork {
  readonly steps: readonly PlannedStep[];
  /** The digests of all their operations and differences. */
  readonly changes: ReadonlySet<string>;
  /** Those of the calls that run a command. */
  readonly commands: ReadonlySet<string>;
  readonly hasUnknown: boolean;
}

interface Edits {
  readonly hosts: Set<string>;
  readonly changes: ChangeDigest[];
  original?: string;
}

export class Sharing {
  private readonly edits = new Map<string, Edits>();
  private readonly work = new WeakMap<readonly PlannedStep[], SharedWork | null>();

  constructor(private readonly record: PlanRecord) {
    for (const { byMachine } of record.tasks.values())
      for (const [machine, steps] of byMachine) for (const step of steps) this.noteEdits(machine, step);
  }

  /** Undefined unless several hosts come to the machine in this task. */
  workOn(task: PlannedTask | undefined, machine: string | undefined): SharedWork | undefined {
    const steps = machine === undefined ? undefined : task?.byMachine.get(machine);
    return steps && (remember(this.work, steps, () => sharedWork(steps)) ?? undefined);
  }

  /** If several hosts change the resource, a digest of what it held before any did. */
  originalOf(machine: string | undefined, { resources }: ChangeDigest): string | undefined {
    const edits = this.edits.get(`${machine} ${resources[0]}`);
    if (!edits || edits.hosts.size < 2) return undefined;
    if (edits.original !== undefined) return edits.original;
    const left = new Set(edits.changes.map(({ after }) => after));
    const found = new Set(edits.changes.flatMap(({ before }) => (before && !left.has(before) ? [before] : [])));
    return (edits.original = this.record.digests.of([...found].sort().join()));
  }

  private noteEdits(machine: string, { host, changes }: PlannedStep): void {
    for (const change of changes) {
      const edits = remember(this.edits, `${machine} ${change.resources[0]}`, (): Edits => ({
        hosts: new Set(),
        changes: [],
      }));
      edits.hosts.add(host);
      edits.changes.push(change);
    }
  }
}

function sharedWork(steps: readonly PlannedStep[]): SharedWork | null {
  if (steps.every(({ host }) => host === steps[0]!.host)) return null;
  const changes = steps.flatMap((step) => step.changes);
  return {
    steps,
    changes: new Set(changes.flatMap(({ operation, differences }) => [operation, ...differences])),
    commands: new Set(steps.flatMap(({ runs, call }) => (runs ? [call!.input] : []))),
    hasUnknown: steps.some(({ status }) => status === 'unknown'),
  };
}
