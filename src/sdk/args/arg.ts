// One declaration gives an argument's TypeScript type, its conversion, its JSON Schema and its documentation.
import type { Value } from '../../values/value.ts';
import type { Data, Plain } from '../data.ts';

export interface ArgOptions<T> {
  readonly doc: string;
  readonly required?: boolean;
  readonly default?: T;
  readonly aliases?: readonly string[];
  /** Required when each of these other arguments has the value given, or one of the values given. */
  readonly requiredIf?: Readonly<Record<string, string | boolean | readonly string[]>>;
  /** For optional `data`: None is a value, where otherwise it means that the argument was not given. */
  readonly nullable?: boolean;
  /** Its value is masked in all output. */
  readonly secret?: boolean;
  /** @internal Its value is left out where a task's arguments are shown, though it is not masked elsewhere. */
  readonly unlisted?: boolean;
}

/** @internal */
export type ArgShape =
  | { readonly kind: 'string' | 'path' | 'mode' | 'bool' | 'int' | 'float' | 'dict' | 'data' | 'expression' }
  | { readonly kind: 'choice'; readonly choices: readonly string[] }
  | { readonly kind: 'list'; readonly element: Arg }
  | { readonly kind: 'object'; readonly fields: ArgSpecs };

/** The declaration of one argument, as `arg` makes it. */
export interface Arg<T = unknown> extends Partial<ArgOptions<unknown>> {
  /** @internal */
  readonly shape: ArgShape;
  /** Never set: it carries the type that the module receives. */
  readonly received?: [T];
}

export type ArgSpecs = Readonly<Record<string, Arg>>;

/** The arguments that a module with these declarations receives. */
export type ArgsOf<Specs extends ArgSpecs> = {
  readonly [Name in keyof Specs]: Specs[Name] extends Arg<infer T> ? T : never;
};

/** Jinja that the playbook's author wrote without braces, such as a condition. It is evaluated only when asked. */
export class Expression {
  /** Keeps any other object from passing for one. */
  declare protected readonly opaque: never;
  /** @internal */
  readonly written: Value;

  /** @internal */
  constructor(written: Value) {
    this.written = written;
  }
}

/** Without options an argument describes a list's elements, which are always there. */
type Declared<T, Options> = Arg<Options extends { required: true } | { default: unknown } ? T : T | undefined>;
type Always = { doc: string; required: true };
type Builder<T> = <const Options extends ArgOptions<T> = Always>(options?: Options) => Declared<T, Options>;

function builder<T>(kind: Exclude<ArgShape['kind'], 'choice' | 'list' | 'object'>): Builder<T> {
  return (options) => ({ ...options, shape: { kind } });
}

/**
 * Declares an argument, which gives its type in `read` and `plan`, its conversion and its errors. `runner doc` shows
 * it. One with neither `required` nor `default` may be undefined.
 */
export const arg = {
  /** Numbers and booleans become text. */
  string: builder<string>('string'),
  /** A path on the host, with `~` and `$NAME` expanded there. */
  path: builder<string>('path'),
  /** A file mode, octal or symbolic. YAML's unquoted `0644` arrives as `"0644"`. */
  mode: builder<string>('mode'),
  /** Also takes yes, no, on, off, 1 and 0. */
  bool: builder<boolean>('bool'),
  int: builder<number>('int'),
  float: builder<number>('float'),
  /** Any keys. Also takes JSON text and `key=value` text. */
  dict: builder<Record<string, Plain>>('dict'),
  /** Any value, unconverted. */
  data: builder<Data>('data'),
  /** Jinja without braces, for `task.evaluate` or `task.firstFalse`. */
  expression: builder<Expression>('expression'),

  choice<const Choice extends string, const Options extends ArgOptions<NoInfer<Choice>> = Always>(
    choices: readonly Choice[],
    options?: Options,
  ): Declared<Choice, Options> {
    return { ...options, shape: { kind: 'choice', choices } };
  },

  /** `arg.list(arg.string(), { ... })`. Also takes a single value, and text with commas. */
  list<T, const Options extends ArgOptions<readonly NoInfer<T>[]> = Always>(
    element: Arg<T>,
    options?: Options,
  ): Declared<readonly T[], Options> {
    return { ...options, shape: { kind: 'list', element } };
  },

  /** A dict whose keys are declared like a module's arguments. */
  object<Specs extends ArgSpecs, const Options extends ArgOptions<Partial<ArgsOf<Specs>>> = Always>(
    fields: Specs,
    options?: Options,
  ): Declared<ArgsOf<Specs>, Options> {
    return { ...options, shape: { kind: 'object', fields } };
  },
};
