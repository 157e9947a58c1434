// In Ansible an opened `!vault` value remembers its envelope, which `to_yaml` writes and `vault_encrypted` tests for.
// Our strings cannot, so a template that names one of those reads such values closed, and opens each as it is used.
import { builtinName } from '../../text/plugin-name.ts';
import { Arguments } from '../../values/callable.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, DictView, MAX_NESTING, tuple, Tuple, type Value } from '../../values/value.ts';
import { retraceable, tryCall } from '../../waiting/replay.ts';
import { VAULT_PLUGINS } from '../syntax/program.ts';

/** Plugins that may be given a closed value itself. */
const TAKING_CLOSED = new Set([...VAULT_PLUGINS, 'd', 'default', 'mandatory', 'string', 'ternary']);
/** Filters that move the members of lists and dicts about. They look at one only to compare it, or through a plugin. */
const REARRANGING = new Set(
  `combine dict2items dictsort difference extract first flatten intersect items2dict last list map max min random reject
  rejectattr reverse select selectattr shuffle sort symmetric_difference union unique zip`.split(/\s+/),
);

/** Thrown where a template that reads values open includes one that needs them closed. It then starts again. */
export class NeedsClosedVaults extends Error {}

export interface Traced {
  readonly value: Value;
  /** The same value with its `!vault` values unopened, if it has any. */
  readonly closed?: Value | undefined;
}

export class VaultAccess {
  /** Rendering is synchronous, so one flag for the run also covers the variables that a template reads, other hosts' included. */
  closed = false;
  /** Whether values stay closed even in a finished result. */
  keeping = false;
  private reads = 0;

  /** What a template gets for a stored value. */
  read(value: Encrypted): Value {
    this.reads++;
    return this.closed ? value : value.open();
  }

  /** If `render` has read a `!vault` value, `again` renders the same once more, with no lookup made anew, to find its places. */
  trace(render: () => Value, again: () => Value): Traced {
    return retraceable((retrace) => {
      const { reads, closed, keeping } = this;
      const value = render();
      if (this.reads === reads || !retrace({ onlyKnown: true })) return { value };
      this.closed = this.keeping = true;
      try {
        const outcome = tryCall(again);
        return { value, closed: 'value' in outcome ? outcome.value : undefined };
      } finally {
        [this.closed, this.keeping] = [closed, keeping];
      }
    });
  }

  /** For a template that includes others. */
  closingIfNeeded(render: () => Value): Value {
    if (this.closed) return render();
    return retraceable((retrace) => {
      try {
        return render();
      } catch (error) {
        if (!(error instanceof NeedsClosedVaults)) throw error;
        retrace({ onlyKnown: false });
        return this.whileClosed(render);
      }
    });
  }

  whileClosed(render: () => Value): Value {
    if (this.closed) return render();
    this.closed = true;
    try {
      return this.openedThroughout(render());
    } finally {
      this.closed = false;
    }
  }

  opened(value: Value): Value {
    return this.closed && value instanceof Encrypted ? value.open() : value;
  }

  /** A list or dict is copied only if it holds a closed value. */
  openedThroughout(value: Value, depth = 0): Value {
    if (!this.closed || depth > MAX_NESTING || value instanceof DictView) return value;
    if (!Array.isArray(value) && !(value instanceof Dict)) return this.opened(value);
    const before = Array.isArray(value) ? value : value.values();
    const after = before.map((member) => this.openedThroughout(member, depth + 1));
    if (after.every((member, index) => Object.is(member, before[index]))) return value;
    if (value instanceof Dict) return new Dict(value.keys().map((key, index) => [key, after[index]!]));
    return value instanceof Tuple ? tuple(after) : after;
  }

  openedArguments(args: Arguments, open = (value: Value): Value => this.openedThroughout(value)): Arguments {
    if (!this.closed) return args;
    const named = new Map(Array.from(args.named, ([name, value]) => [name, open(value)]));
    return new Arguments(
      args.positional.map((value) => open(value)),
      named,
    );
  }

  /** The `template` lookup only hands its `template_vars` on. */
  lookupArguments(args: Arguments): Arguments {
    const isTemplate = this.closed && builtinName(toText(args.positional[0] ?? '')) === 'template';
    const handedOn = isTemplate ? args.named.get('template_vars') : undefined;
    return this.openedArguments(args, (value) => (value === handedOn ? value : this.openedThroughout(value)));
  }

  /** How much of a filter's or test's input and arguments to open for it. */
  openerFor(plugin: string): (value: Value) => Value {
    const name = builtinName(plugin);
    if (TAKING_CLOSED.has(name)) return (value) => value;
    return REARRANGING.has(name) ? (value) => this.opened(value) : (value) => this.openedThroughout(value);
  }
}
