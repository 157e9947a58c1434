import { mergeValues } from '../inventory/flatten.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Variable, Variables } from '../template/variables.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';

/** The variables that one template sees: layers that are walked on each lookup, and never merged. */
export class Scope implements Variables {
  constructor(
    /** Lowest precedence first. */
    readonly layers: readonly Layer[],
    /** `hash_behaviour = merge`: a dict is merged into those it would otherwise hide. */
    private readonly mergesDicts: boolean,
    /** How many of the highest layers came from `with`, and so replace a dict whatever the setting. */
    private readonly overrideCount = 0,
  ) {}

  find(name: string): Variable | undefined {
    return this.findBelow(name, this.layers.length);
  }

  /** Whether it is defined above the lowest layer, which holds stand-ins for unset connection variables. */
  isSet(name: string): boolean {
    const { layers } = this;
    for (let index = layers.length - 1; index > 0; index--) if (layers[index]!.values.has(name)) return true;
    return false;
  }

  names(): Iterable<string> {
    return new Set(this.layers.flatMap(({ values }) => values.keys().map(toText)));
  }

  with(...above: Layer[]): Scope {
    return new Scope([...this.layers, ...above], this.mergesDicts, this.overrideCount + above.length);
  }

  without(unseen: readonly Layer[]): Scope {
    return new Scope(
      this.layers.filter((layer) => !unseen.includes(layer)),
      this.mergesDicts,
      this.overrideCount,
    );
  }

  private findBelow(name: string, ceiling: number): Variable | undefined {
    for (let index = ceiling - 1; index >= 0; index--) {
      const layer = this.layers[index]!;
      const value = layer.values.get(name);
      if (value === undefined) continue;
      const tainted = typeof layer.tainted === 'object' ? layer.tainted.has(name) : (layer.tainted ?? false);
      const merges = this.mergesDicts && index < this.layers.length - this.overrideCount;
      const hidden = merges && value instanceof Dict ? this.findBelow(name, index) : undefined;
      return hidden
        ? { value: mergeValues(hidden.value, value), tainted: tainted || hidden.tainted }
        : { value, tainted, isSetFact: layer.isSetFact };
    }
    return undefined;
  }
}
