// Secrets are known in two ways. Passwords and other distinctive texts are the run's, and are masked wherever they are
// spelt. Short values and everyday words are followed: a variable holds one as a `Secret`, reading that puts it into the
// set of the task that is being rendered, and only that task's events have it masked.
import { Bytes, contentOf } from './bytes.ts';
import { Moment } from './dates.ts';
import { isEveryday, namesCredential } from './everyday.ts';
import { Template, type Encrypted } from './markers.ts';
import { spanOf } from './positions.ts';
import { repr, toText, typeName } from './print.ts';
import { MASK, MIN_SECRET_LENGTH, SecretSet } from './secret-set.ts';
import { Dict, DictView, mapMembers, MAX_NESTING, PyObject, tuple, Tuple, type Value } from './value.ts';

// Rendering is synchronous, so one variable also covers what a template reads through `hostvars` and from files.
let collected: SecretSet | undefined;

/** Collects in `set` the secrets that `work` reads. Inside another such call, the outer set gets them. */
export function collectingSecrets<Result>(set: SecretSet, work: () => Result): Result {
  if (collected) return work();
  collected = set;
  try {
    return work();
  } finally {
    collected = undefined;
  }
}

/** The set that collects secrets now, if any does. */
export function collectedSecrets(): SecretSet | undefined {
  return collected;
}

export type Scalar = string | bigint | number | Moment | Bytes;

/** A stored text, number or date that is or holds secrets which are not masked everywhere. Templates get the value itself. */
export class Secret extends PyObject {
  readonly typeName: string;

  constructor(
    readonly value: Scalar,
    private readonly parts: readonly string[] = value instanceof PyObject
      ? [value.text(), toText(value.plain())]
      : [toText(value)],
    /** The `!vault` value that it is the text of. */
    readonly envelope?: Encrypted,
  ) {
    super();
    this.typeName = typeName(value);
  }

  open(): Scalar {
    for (const part of this.parts) collected?.add(part);
    return this.envelope?.open() ?? this.value;
  }

  secrets(): SecretSet {
    const set = new SecretSet();
    for (const part of this.parts) set.add(part);
    return set;
  }

  repr(): string {
    return repr(this.value);
  }

  override text(): string {
    return toText(this.value);
  }

  override plain(): Value {
    return this.value instanceof PyObject ? this.value.plain() : this.value;
  }

  override equals(other: Value): boolean {
    return this.value === (other instanceof Secret ? other.value : other);
  }
}

/** The secrets that are masked everywhere. Vaults, connections and modules add to them. */
export class Secrets {
  readonly texts = new SecretSet(MIN_SECRET_LENGTH);

  /** Adds a password or key, or all those in a list or among a dict's values. One that is too short is followed. */
  add(value: Value): void {
    eachText(value, '', (text) => this.place(text, text.length >= MIN_SECRET_LENGTH));
  }

  /** Adds a text that its author calls a secret. One too short to be masked inside other words is masked as a word. */
  declare(text: string): void {
    if (text.trim().length >= MIN_SECRET_LENGTH) this.texts.add(text);
    else this.texts.addWord(text);
  }

  /** Adds what a vault holds, which need not be a password. `name` is that of its variable or file. */
  addVaulted(value: Value, name = ''): void {
    eachText(value, name, (text, path) => this.place(text, isDistinctive(text, path)));
  }

  /** Adds the values of a vault file as it is loaded. The others count once they are read: see `markVaulted`. */
  addDistinctive(value: Value): void {
    eachText(value, '', (text, path) => isDistinctive(text, path) && this.texts.add(text));
  }

  private place(text: string, isEverywhere: boolean): void {
    (isEverywhere ? this.texts : collected)?.add(text);
  }
}

function isDistinctive(text: string, name: string): boolean {
  return text.length >= MIN_SECRET_LENGTH && (!isEveryday(text) || namesCredential(name));
}

function isTextOrInteger(value: Value): value is string | bigint {
  return typeof value === 'string' || typeof value === 'bigint';
}

/** `path` has the keys that lead to the text. */
function eachText(value: Value, path: string, visit: (text: string, path: string) => unknown): void {
  if (isTextOrInteger(value)) visit(String(value).trim(), path);
  else if (value instanceof Bytes) eachText(value.plain(), path, visit);
  // The text between its markers is the secret part; it may also be a password that only looks like a template.
  else if (value instanceof Template)
    eachText([value.source, ...value.source.split(/\{[{%#].*?(?:[}%#]\}|$)/s)], path, visit);
  else if (Array.isArray(value)) for (const item of value) eachText(item, path, visit);
  else if (value instanceof Dict) for (const [key, item] of value) eachText(item, `${path}.${toText(key)}`, visit);
}

/** If these variables were written in a vault file, makes a `Secret` of each short or everyday value, in place. */
export function markVaulted<Variables extends Value>(variables: Variables): Variables {
  if (variables instanceof Dict && spanOf(variables)?.file.secret) markDecrypted(variables);
  return variables;
}

/** The same for variables that are secret wherever they were written. */
export function markDecrypted(variables: Dict): Dict {
  for (const [name, value] of variables.entries()) {
    const marked = mapScalars(value, (scalar) =>
      isTextOrInteger(scalar) && isDistinctive(String(scalar).trim(), '') ? scalar : new Secret(scalar),
    );
    if (marked !== value) variables.set(name, marked);
  }
  return variables;
}

/** For a value that a task leaves to later ones: it takes along those of the task's `secrets` that it holds. */
export function markCollected(value: Value, secrets: SecretSet): Value {
  if (secrets.size === 0) return value;
  function mark(scalar: Scalar): Value {
    const text = contentOf(scalar);
    const ranges = secrets.find(text);
    return ranges.length > 0 ? new Secret(scalar, [...new Set(ranges.map((range) => text.slice(...range)))]) : scalar;
  }
  return mapScalars(value, mark);
}

/** Keeps only its shape, its booleans and the templates that just name a variable. */
export function whollyMasked(value: Value): Value {
  if (Array.isArray(value) || value instanceof Dict) return mapMembers(value, whollyMasked);
  if (value instanceof Template && /^\{\{\s*[a-z_][\w.]*\s*\}\}$/i.test(value.source)) return value;
  return value === null || value === '' || typeof value === 'boolean' ? value : MASK;
}

/** Copies only the lists and dicts in which something changes. */
export function mapScalars(value: Value, change: (scalar: Scalar) => Value, depth = 0): Value {
  if (isTextOrInteger(value) || typeof value === 'number' || value instanceof Moment || value instanceof Bytes)
    return change(value);
  if (depth > MAX_NESTING || value instanceof DictView || !(Array.isArray(value) || value instanceof Dict))
    return value;
  const before = Array.isArray(value) ? value : value.values();
  const after = before.map((member) => mapScalars(member, change, depth + 1));
  return after.every((member, index) => Object.is(member, before[index])) ? value : withMembers(value, after);
}

export function withMembers(container: Value[] | Dict, members: Value[]): Value {
  if (container instanceof Dict) return new Dict(container.keys().map((key, index) => [key, members[index]!]));
  return container instanceof Tuple ? tuple(members) : members;
}
