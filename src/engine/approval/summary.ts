// A plan as digests, which can be saved, and how two plans differ.
import type { Inventory } from '../../inventory/inventory.ts';
import type { Layer } from '../../inventory/layer.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import type { Status } from '../events.ts';
import type { PlannedStep, PlannedTask, PlanRecord } from './record.ts';
import { Sharing, type SharedWork } from './sharing.ts';

/** Part of the plan file's format. */
export interface HostSummary {
  readonly name: string;
  /** Those that its own steps reach, if any do. */
  readonly machines?: string | undefined;
  /** Those of the inventory that a step has read. */
  readonly variables: readonly (readonly [name: string, digest: string])[];
  readonly steps: readonly StepSummary[];
}

export interface StepSummary {
  readonly play: number;
  readonly task: string;
  readonly status: Status;
  /** Of what it does. Absent if that is nothing, or unknown. */
  readonly digest?: string | undefined;
  /** Where several hosts do the task on one machine: the digest of what they all do, or `unknown` if one of them is. */
  readonly together?: string | undefined;
}

export interface Mismatch {
  readonly host: string;
  readonly text: string;
}

/** These follow from where the checkout is. */
const PLACES = ['inventory_file', 'inventory_dir'];

export class Summary {
  readonly hosts: HostSummary[];
  private readonly variables: ReadonlySet<string>;
  private readonly sharing: Sharing;
  private readonly pools = new Map<SharedWork, string | undefined>();
  private readonly layers = new Map<Layer, [string, string][]>();
  private readonly origins = new Map<StepSummary, PlannedStep>();

  /** `variables` names those of the inventory that count. One that no step reads may be another each time. */
  constructor(
    private readonly record: PlanRecord,
    inventory: Inventory,
    variables: readonly string[],
  ) {
    this.variables = new Set(variables.filter((name) => !PLACES.includes(name)));
    this.sharing = new Sharing(record);
    const steps = new Map(Array.from(record.plays.keys(), (host) => [host, [] as StepSummary[]]));
    for (const task of record.tasks.values())
      for (const [host, planned] of task.byHost)
        for (const step of planned) steps.get(host)!.push(this.ofStep(task, step));
    this.hosts = [...steps.keys()].sort().map((name) => ({
      name,
      machines: record.machines.has(name)
        ? record.digests.of([...record.machines.get(name)!].sort().join())
        : undefined,
      variables: [...new Map(inventory.layers(name, []).flatMap((layer) => this.variablesIn(layer)))],
      steps: steps.get(name)!,
    }));
  }

  /** How this plan differs from the saved one, of which a step that was unknown may have become anything. */
  mismatches(saved: readonly HostSummary[]): Mismatch[] {
    const byName = (hosts: readonly HostSummary[]): Map<string, HostSummary> =>
      new Map(hosts.map((one) => [one.name, one]));
    return pairs(byName(saved), byName(this.hosts)).flatMap(([host, before, now]) => {
      const texts =
        before && now ? this.compareHost(before, now) : [before ? 'is no longer in the run' : 'is not in the plan'];
      return [...new Set(texts)].map((text) => ({ host, text }));
    });
  }

  private compareHost(before: HostSummary, now: HostSummary): string[] {
    const variables = pairs(new Map(before.variables), new Map(now.variables)).flatMap(([name, was, is]) =>
      was === is ? [] : [`the variable ${name} ${!was ? 'is new' : !is ? 'is gone' : 'has another value'}`],
    );
    const steps = pairs(numbered(before.steps), numbered(now.steps)).flatMap(([, was, is]) =>
      isAsPlanned(was, is) ? [] : [this.describe(was, is)],
    );
    const hasMoved = before.machines && now.machines && before.machines !== now.machines;
    return [...variables, ...(hasMoved ? ['reaches another machine'] : steps)];
  }

  private describe(was: StepSummary | undefined, is: StepSummary | undefined): string {
    if (!is) return `"${was!.task}" is no longer reached`;
    const resources = resourcesIn(this.origins.get(is)!);
    if (!was) return `"${is.task}" is not in the plan${resources}`;
    if (was.status === is.status) return `"${is.task}" would not do what the plan showed${resources}`;
    return `"${is.task}" was ${was.status} in the plan, and is now ${is.status}${resources}`;
  }

  private ofStep(task: PlannedTask, step: PlannedStep): StepSummary {
    const work = this.sharing.workOn(task, step.call?.machine);
    const together =
      work && (work.hasUnknown ? 'unknown' : remember(this.pools, work, () => this.digestOf(work.steps)));
    const { status } = step;
    const summary: StepSummary = { play: task.play, task: task.name, status, digest: this.digestOf([step]), together };
    this.origins.set(summary, step);
    return summary;
  }

  private digestOf(steps: readonly PlannedStep[]): string | undefined {
    const acts = ({ status, runs, changes }: PlannedStep): boolean =>
      status !== 'unknown' && (runs || changes.length > 0);
    if (!steps.some(acts)) return undefined;
    const parts = steps.flatMap(({ isUnsteady, call, changes }) => [
      call?.destination,
      ...(isUnsteady ? [] : [call?.input]),
      ...changes.flatMap((change) => {
        const original = this.sharing.originalOf(call?.machine, change);
        return isUnsteady
          ? []
          : [change.operation, ...(original ? [original] : [...change.differences, ...change.notes])];
      }),
    ]);
    return this.record.digests.of([...new Set(parts)].map(String).sort().join());
  }

  private variablesIn(layer: Layer): [string, string][] {
    const { digests } = this.record;
    if (layer.origin === 'add_host') return [];
    return remember(this.layers, layer, () =>
      layer.values
        .keys()
        .map(toText)
        .filter((name) => this.variables.has(name))
        .map((name) => [name, digests.of(fingerprint(layer.values.get(name)))]),
    );
  }
}

/** For a message, such as ` (file:/etc/motd)`. */
export function resourcesIn({ changes, isPrivate }: Pick<PlannedStep, 'changes' | 'isPrivate'>): string {
  const [shown, names] = [3, [...new Set(changes.flatMap(({ resources }) => resources))]];
  if (isPrivate || names.length === 0) return '';
  return ` (${names.slice(0, shown).join(', ')}${names.length > shown ? ` and ${names.length - shown} more` : ''})`;
}

function isAsPlanned(was: StepSummary | undefined, is: StepSummary | undefined): boolean {
  if (was?.status === 'unknown') return true;
  if (!was || !is) return false;
  // The hosts that come after an unknown one may be unknown too.
  if (is.status === 'unknown') return was.together === 'unknown';
  if (was.digest === is.digest && was.status === is.status) return true;
  return was.together !== undefined && was.together !== 'unknown' && was.together === is.together;
}

/** By play and name, and then in order. */
function numbered(steps: readonly StepSummary[]): Map<string, StepSummary> {
  const counts = new Map<string, number>();
  return new Map(
    steps.map((step) => {
      const key = `${step.play} ${step.task}`;
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      return [`${count} ${key}`, step];
    }),
  );
}

function pairs<T>(one: Map<string, T>, other: Map<string, T>): [string, T | undefined, T | undefined][] {
  return Array.from(new Set([...one.keys(), ...other.keys()]), (key) => [key, one.get(key), other.get(key)]);
}
