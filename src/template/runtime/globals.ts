// The names that every template has. A variable of the same name hides one.
import { type Arguments, Callable } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { now, strftime } from '../../values/dates.ts';
import { OMIT, Undefined } from '../../values/markers.ts';
import { repr, toText } from '../../values/print.ts';
import { Dict, PyObject, tuple, type Value } from '../../values/value.ts';
import { typeError } from '../python/errors.ts';
import { expectInteger, expectText } from '../python/expect.ts';
import { entriesFrom } from '../python/methods/dicts.ts';
import { Range } from '../python/objects.ts';

/** An object whose members are named by a table. */
export class Members extends PyObject {
  constructor(
    readonly typeName: string,
    private readonly find: (name: string) => Value | undefined,
    private readonly shown = (): string => `<${typeName}>`,
  ) {
    super();
  }

  repr(): string {
    return this.shown();
  }

  override member(name: string): Value | undefined {
    return this.find(name);
  }
}

/** The one thing whose members `set` can change, which is how a value gets out of a loop. */
export class Namespace extends Members {
  constructor(readonly members: Dict) {
    super(
      'Namespace',
      (name) => members.get(name),
      () => `<Namespace ${repr(members)}>`,
    );
  }
}

function range(args: Arguments): Range {
  const [first, stop, step = 1n] = args.bind('start', 'stop?', 'step?');
  if (stop === undefined) return new Range(0n, expectInteger(first));
  return new Range(expectInteger(first), expectInteger(stop), expectInteger(step));
}

function cycler({ positional: items }: Arguments): Members {
  if (items.length === 0) throw typeError('"cycler" needs something to cycle through');
  let position = 0;
  const next = new Callable('next', () => items[position++ % items.length]!, 'method');
  const reset = new Callable(
    'reset',
    () => {
      position = 0;
      return null;
    },
    'method',
  );
  return new Members('Cycler', (name) => {
    const pos = position % items.length;
    return Dict.of({ next, reset, current: items[pos], items: tuple(items), pos: BigInt(pos) }).get(name);
  });
}

function joiner(args: Arguments): Callable {
  const [separator = ', '] = args.bind('sep?');
  let calls = 0;
  return new Callable('joiner', () => (calls++ === 0 ? '' : separator), 'Joiner');
}

function currentTime(args: Arguments): Value {
  const [utc = false, format = null] = args.bind('utc?', 'fmt?');
  const moment = now(truthy(utc));
  return truthy(format) ? strftime(expectText(format), moment) : moment;
}

function undef(args: Arguments): Undefined {
  const [hint = null] = args.bind('hint?');
  const reason = truthy(hint) ? toText(hint) : 'Mandatory variable has not been overridden';
  return new Undefined(() => ({ message: `a required variable is undefined: ${reason}` }));
}

const FUNCTIONS: Record<string, (args: Arguments) => Value> = {
  range,
  dict: (args) => new Dict(entriesFrom(args)),
  namespace: (args) => new Namespace(new Dict(entriesFrom(args))),
  cycler,
  joiner,
  now: currentTime,
  undef,
};

/** Python's names for those that are classes. */
const CLASSES = new Map(
  Object.entries({ range: 'range', dict: 'dict', namespace: 'Namespace', cycler: 'Cycler', joiner: 'Joiner' }),
);

export const GLOBALS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ...Object.entries(FUNCTIONS).map(([name, call]) => [name, new Callable(name, call, CLASSES.get(name))] as const),
  ['omit', OMIT],
]);
