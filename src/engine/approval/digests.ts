// Digests of steps and changes that are equal from one plan to the next, and in the run, while the site is untouched.
import { UNNAMED } from '../../host/forecast.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Change, Difference } from '../../operations/change.ts';
import { differencesOf, partsOf, resourcesOf } from '../../operations/operation.ts';
import { toValue } from '../../sdk/data.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import { digest } from '../journal/stamps.ts';
import type { Call } from '../pipeline/call.ts';
import { targetOf } from '../pipeline/connect.ts';
import { orElse, type Step } from '../pipeline/step.ts';

export interface ChangeDigest {
  readonly resources: readonly string[];
  /** Its kind and resources. */
  readonly operation: string;
  /** One for each of its differences. */
  readonly differences: readonly string[];
  /** What a program says that it will do. That may be worded otherwise once earlier steps have really run. */
  readonly notes: readonly string[];
  /** The texts that it finds and leaves. */
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** It holds the plan's stand-in for a name that the run will choose. */
  readonly hasStandIn: boolean;
}

export interface CallDigest {
  /** Of its module, arguments and environment. */
  readonly input: string;
  readonly hasStandIn: boolean;
  /** Undefined if there is no way to one. */
  readonly machine: string | undefined;
  /** The machine, and the users that it logs in as and becomes. */
  readonly destination: string | undefined;
}

/** The rest of a path in one of runner's own temporary folders. */
const TEMPORARY = /runner-[0-9a-f]{16}[\w./-]*/g;
const TIMES: readonly Value[] = ['atime', 'mtime'];

export class Digests {
  private readonly layers = new WeakMap<Layer, string>();
  private readonly ownFolder: RegExp | undefined;

  /** The paths of a checkout in `folder` count as those of the one in `plannedIn`. */
  constructor(
    folder: string,
    private readonly plannedIn = folder,
  ) {
    const pattern = `(?<![\\w.-])${folder.replace(/\W/g, '\\$&')}(?![\\w.-])`;
    this.ownFolder = folder === plannedIn ? undefined : new RegExp(pattern, 'g');
  }

  of(text: string): string {
    const moved = this.ownFolder ? text.replace(this.ownFolder, () => this.plannedIn) : text;
    return digest(moved.replace(TEMPORARY, 'runner-'));
  }

  ofChange(change: Change): ChangeDigest {
    const { kind, data } = partsOf(change);
    const resources = resourcesOf(change);
    const differences = differencesOf(change);
    const { before, after } = change;
    const checksums = before === undefined ? (kind.checksums?.(data) ?? []) : [];
    return {
      resources,
      operation: this.of([kind.name, ...resources].join('\n')),
      differences: [
        ...differences.map((difference) => this.ofDifference(difference)),
        ...(checksums.length > 0 ? [this.of([...resources, ...checksums].join('\n'))] : []),
      ],
      notes: differences.flatMap(({ note }) => (note === undefined ? [] : [this.of(note)])),
      before: typeof before === 'string' ? this.of(before) : undefined,
      after: typeof after === 'string' ? this.of(after) : undefined,
      hasStandIn: [before, after, ...resources].some((text) => typeof text === 'string' && text.includes(UNNAMED)),
    };
  }

  /** It renders the step's environment and its connection's variables. */
  ofCall({ step, module, given, delegate, signal }: Call): CallDigest {
    const { connections } = step.run.options;
    const target = targetOf(step, { delegate, signal });
    const args = new Dict(Array.from(given, ([name, { value }]) => [name, value]));
    const environment = orElse('', () => JSON.stringify(target.env));
    const input = [module.name, orElse('', () => fingerprint(args)), environment].join('\n');
    return {
      input: this.of(input),
      hasStandIn: input.includes(UNNAMED),
      machine: orElse(undefined, () => connections.machineOf(target)),
      // Whoever applies a plan need not be who made it, and a local shell is always their own.
      destination: orElse(undefined, () => connections.destinationOf(target).replace(/^local \S*/, 'local')),
    };
  }

  /** Tells a step from others of its task: by its loop's item, and by those of the includes and blocks around it. */
  ofItem({ task, locals, taskRun, host }: Step): string {
    const layers = [...task.context.includeParams, ...taskRun.position.locals(host), ...locals];
    const telling = layers.filter(({ origin }) => origin === 'loop' || origin === 'include vars');
    return [task.context.role?.identity, ...telling.map((layer) => this.ofLayer(layer))].join();
  }

  /** `ansible_loop` holds the whole list for each item. */
  private ofLayer(layer: Layer): string {
    return remember(this.layers, layer, () => {
      const values = new Dict(layer.values.entries().filter(([name]) => name !== 'ansible_loop'));
      return digest(orElse('', () => fingerprint(values)));
    });
  }

  /** A file's times move when it is merely read. The times that a task wants are among its arguments. */
  private ofDifference({ subject, before, after }: Difference): string {
    const sides = [before, after].map(toValue);
    const timeless = sides.map((side) =>
      side instanceof Dict ? new Dict(side.entries().filter(([key]) => !TIMES.includes(key))) : side,
    );
    return this.of(fingerprint([subject, ...timeless]));
  }
}
