// The variables at one task, as far as they can be known without running anything.
import type { Layer } from '../../inventory/layer.ts';
import type { Context } from '../../project/model.ts';
import { Templar } from '../../template/templar.ts';
import type { Variable, Variables } from '../../template/variables.ts';
import { keySpan, valueSpan } from '../../values/positions.ts';
import type { Value } from '../../values/value.ts';
import type { Scope } from '../../vars/scope.ts';
import { orUndefined, unknowable } from '../unknowable.ts';
import type { Definition } from './definitions.ts';
import type { PlayScan } from './state.ts';

/** Names that facts and the run itself bring. */
export const RUN_TIME_NAME =
  /^(?:ansible_|getent_|facter_|ohai_|discovered_interpreter_|(?:packages|services|module_setup|gather_subset|play_hosts|vars)$)/;

export class StaticVariables implements Variables {
  private knownScope: Scope | undefined;
  /** Every name that has been read, in order. */
  readonly read = new Set<string>();

  constructor(
    private readonly playScan: PlayScan,
    private readonly context: Context,
    private readonly host: string | undefined,
    private readonly locals: readonly Layer[] = [],
  ) {}

  /** The scope is built on first use, since most names and values are constants that need none. */
  private get scope(): Scope {
    return (this.knownScope ??= this.playScan.variables.scope(this.context, this.host).with(...this.locals));
  }

  /** All definitions of the name, highest precedence first. */
  definitions(name: string): Definition[] {
    const { run, runtimeVars, prompts, loading } = this.playScan;
    const { included, set } = runtimeVars.of(name);
    const prompt = prompts.get(name);
    const [ofIncludeVars, ofSetFact] = this.host === undefined ? [] : run.memoryOf(this.host).runtimeLayers;
    const { layers } = this.scope;
    const all = layers.flatMap((layer, index): readonly Definition[] => {
      if (layer === ofIncludeVars) return included;
      if (layer === ofSetFact) return set;
      const { origin, values } = layer;
      const value = values.get(name);
      // An include's `vars` are in two layers, and count at the higher.
      const isRepeated = (): boolean => layers.findLastIndex((other) => other.values === values) > index;
      const own =
        value === undefined || isRepeated()
          ? []
          : [{ origin, value, at: keySpan(values, name) ?? valueSpan(values, name) }];
      const isAsked = prompt && values === loading.play.vars;
      return isAsked ? [...own, { origin: 'vars_prompt', at: prompt.at, value: undefined, isRuntime: true }] : own;
    });
    return (this.host === undefined ? [...all, ...included, ...set] : all).toReversed();
  }

  find(name: string): Variable | undefined {
    this.read.add(name);
    const [top] = this.definitions(name);
    if (top?.isRuntime) {
      if (top.conditional || top.value === undefined) throw unknowable(`"${name}" from ${top.origin}`);
      return { value: top.value, tainted: false };
    }
    const isOpen = top ? name === 'ansible_facts' || name === 'hostvars' : RUN_TIME_NAME.test(name);
    if (isOpen) throw unknowable(`"${name}"`);
    return this.scope.find(name);
  }

  names(): Iterable<string> {
    // The names are used only for a "did you mean" hint, which is slow to compute and which only `explain` shows.
    return this.playScan.host === undefined ? [] : this.scope.names();
  }

  /** Whether all that has been read here, apart from a loop's item, is the same for another host. */
  agreesWith(other: StaticVariables): boolean {
    const isLocal = (name: string): boolean => this.locals.some(({ values }) => values.has(name));
    return [...this.read].every(
      (name) => isLocal(name) || this.scope.find(name)?.value === other.scope.find(name)?.value,
    );
  }

  /** Throws if the value cannot be known, or is wrong. */
  render(value: Value): Value {
    return this.quietly((templar) => templar.render(value));
  }

  /** The rendered value, or undefined if only a run can know it. */
  known(value: Value): Value | undefined {
    return typeof value === 'object' ? orUndefined(() => this.render(value)) : value;
  }

  /** Whether all the conditions of the context hold; undefined if that cannot be known. */
  holds(): boolean | undefined {
    const answers = this.context.when.map(({ value }) =>
      orUndefined(() => this.quietly((templar) => templar.firstFalse([value]) === undefined)),
    );
    if (answers.includes(false)) return false;
    return answers.includes(undefined) ? undefined : true;
  }

  /** Renders with warnings dropped, because a real run may never render this value. */
  private quietly<T>(work: (templar: Templar) => T): T {
    const templar = new Templar(this.playScan.run.templates, this, this.context.searchPath);
    return this.playScan.findings.redirectWarnings(
      () => {},
      () => work(templar),
    );
  }
}
