// Values that stand for another value, or for the lack of one.
import { RunnerError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { compareText } from './compare.ts';
import { reprString } from './print.ts';
import { mapMembers, PyObject, type Value } from './value.ts';

/** Text that an author wrote with template markers in it. Nothing else is ever rendered: a plain string is data. */
export class Template extends PyObject {
  readonly typeName = 'str';

  constructor(
    readonly source: string,
    readonly at?: Span,
  ) {
    super();
  }

  repr(): string {
    return reprString(this.source);
  }

  override text(): string {
    return this.source;
  }

  override plain(): string {
    return this.source;
  }
}

/** Whether `{{`, `{%` or `{#` occurs in it. */
export function hasTemplateMarks(text: string): boolean {
  return /\{[{%#]/.test(text);
}

/** Marks text as the author's own. Never call it on anything that came from a host, a lookup or a render. */
export function authored(text: string, at?: Span): string | Template {
  return hasTemplateMarks(text) || text.startsWith('#jinja2:') ? new Template(text, at) : text;
}

/** A `!vault` value. It is opened when a template reads it, so one that cannot be opened fails only its users. */
export class Encrypted extends PyObject {
  readonly typeName = 'str';

  constructor(
    readonly envelope: string,
    readonly open: () => string,
  ) {
    super();
  }

  repr(): string {
    return reprString(this.open());
  }

  override text(): string {
    return this.open();
  }

  override plain(): string {
    return this.open();
  }

  override truthy(): boolean {
    return this.open() !== '';
  }

  override equals(other: Value): boolean {
    return other === this || this.open() === (other instanceof Encrypted ? other.open() : other);
  }

  override compare(other: Value): number | undefined {
    const text = other instanceof Encrypted ? other.open() : other;
    return typeof text === 'string' ? compareText(this.open(), text) : undefined;
  }
}

export const UNDEFINED_VARIABLE = 'undefined-variable';

/** A value that throws wherever it is used. */
export abstract class Unusable extends PyObject {
  abstract raise(): never;

  repr(): never {
    return this.raise();
  }

  override truthy(): never {
    return this.raise();
  }

  override equals(): never {
    return this.raise();
  }

  override compare(): never {
    return this.raise();
  }

  override items(): never {
    return this.raise();
  }

  override operate(): never {
    return this.raise();
  }

  override plain(): never {
    return this.raise();
  }
}

/** A missing name or member. It passes through attribute access and filters, and fails when it is used. */
export class Undefined extends Unusable {
  readonly typeName = 'UndefinedMarker';

  /** `explain` is a function because most of these end in `default`, and a hint takes work. */
  constructor(private readonly explain: () => { message: string; hint?: string | undefined; at?: Span | undefined }) {
    super();
  }

  raise(): never {
    const { message, ...details } = this.explain();
    throw new RunnerError(UNDEFINED_VARIABLE, message, details);
  }
}

class Omit extends PyObject {
  readonly typeName = '_OmitType';

  repr(): string {
    return '<<Omit>>';
  }
}

/** The `omit` variable: it removes the argument, key or list item that it ends up as. */
export const OMIT: PyObject = new Omit();

/** Applies `authored` to every text in a value, however deep. */
export function markAuthored(value: Value, at?: Span): Value {
  return typeof value === 'string' ? authored(value, at) : mapMembers(value, (member) => markAuthored(member, at));
}
