// In Ansible an opened `!vault` value remembers its envelope, which `to_yaml` writes and `vault_encrypted` tests for.
// Our strings cannot, so a template that names one of those reads such values closed, and opens each as it is used.
import { builtinName } from '../../text/plugin-name.ts';
import { Arguments } from '../../values/callable.ts';
import { closeAgain, forgetEnvelopes } from '../../values/envelopes.ts';
import { Encrypted } from '../../values/markers.ts';
import { Dict, DictView, MAX_NESTING, tuple, Tuple, type Value } from '../../values/value.ts';
import { VAULT_PLUGINS } from '../syntax/program.ts';

/** Plugins that may be given a closed value itself. */
const TAKING_CLOSED = new Set([...VAULT_PLUGINS, 'd', 'default', 'mandatory', 'ternary']);
/** Filters that move the members of lists and dicts about. They look at one only to compare it, or through a plugin. */
const REARRANGING = new Set(
  'combine dict2items extract first flatten last list map reject rejectattr reverse select selectattr zip'.split(' '),
);
/** Filters that need the texts themselves, and give some of them back as they are. */
const CHOOSING = new Set(
  'dictsort difference intersect items2dict max min random shuffle sort string union unique'.split(' '),
);

export class VaultAccess {
  /** Rendering is synchronous, so one flag for the run also covers the variables that a template reads, other hosts' included. */
  closed = false;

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

  /** A template that is included has not been reading values closed. */
  inputFor(plugin: string, input: Value): Value {
    return !this.closed && VAULT_PLUGINS.includes(builtinName(plugin)) ? closeAgain(input) : input;
  }

  /** Texts that a filter only hands on keep their envelopes, and those that it makes have none. */
  resultOf(filter: string, input: Value, result: Value): Value {
    const name = builtinName(filter);
    if (CHOOSING.has(name)) return this.closed ? closeAgain(result, envelopesIn(input)) : result;
    const isText = typeof input === 'string' || input instanceof Encrypted;
    if (isText ? !TAKING_CLOSED.has(name) && name !== 'extract' : name === 'join') forgetEnvelopes(result);
    return result;
  }

  /** How much of a filter's or test's input and arguments to open for it. */
  openerFor(plugin: string): (value: Value) => Value {
    const name = builtinName(plugin);
    if (TAKING_CLOSED.has(name)) return (value) => value;
    return REARRANGING.has(name) ? (value) => this.opened(value) : (value) => this.openedThroughout(value);
  }
}

function envelopesIn(value: Value, found = new Map<string, Encrypted>(), depth = 0): Map<string, Encrypted> {
  if (value instanceof Encrypted) return found.set(value.open(), value);
  if (depth > MAX_NESTING || value instanceof DictView) return found;
  const members = value instanceof Dict ? value.values() : value;
  if (Array.isArray(members)) for (const member of members) envelopesIn(member, found, depth + 1);
  return found;
}
