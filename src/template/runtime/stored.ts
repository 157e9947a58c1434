// How a template sees a variable: its members are rendered when they are first read. One that may change it gets a copy.
import { Encrypted, Template } from '../../values/markers.ts';
import { remember } from '../../values/remember.ts';
import { Secret } from '../../values/secrets.ts';
import { sharedHeight } from '../../values/shared.ts';
import { Unknown } from '../../values/unknown.ts';
import { Dict, DictView, tuple, Tuple, type Value } from '../../values/value.ts';
import { readsCopies } from '../python/methods/changes.ts';

/** Renders a variable's templates and opens its vaults, when a template first reads them. */
export interface TemplateOpener {
  /** Never throws for a fault of the value's own: that becomes an `Undefined`, which fails when it is used. */
  open(value: Template | Encrypted): Value;
  taint(): void;
}

/** A templar's variables as a mapping. What it gives is already exposed. */
export class VariablesView extends DictView {}

/** Whether a stored list holds only scalars, for lists long enough that looking again would cost. */
const flatness = new WeakMap<Value[], boolean>();
const SHORT_LIST = 64;
/** Of each lazy list, the items that have been read, by their index. */
const lazyLists = new WeakMap<Value[], ReadonlyMap<string | symbol, Value>>();

export function expose(value: Value, reader: TemplateOpener): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Secret) return value.envelope ? reader.open(value.envelope) : value.open();
  if (value instanceof Unknown) return value.raise();
  if (!readsCopies() && sharedHeight(value) !== undefined) return value;
  if (Array.isArray(value)) return exposeList(value, reader);
  if (value instanceof DictView) return exposeView(value, reader);
  if (value instanceof Dict) return new LazyDict(value, reader);
  return value instanceof Template || value instanceof Encrypted ? reader.open(value) : value;
}

function isFlat(list: Value[]): boolean {
  const flat = flatness.get(list) ?? list.every((item) => typeof item !== 'object');
  if (list.length > SHORT_LIST) flatness.set(list, flat);
  return flat;
}

function exposeList(stored: Value[], reader: TemplateOpener): Value[] {
  if (stored.length > SHORT_LIST && !readsCopies()) return isFlat(stored) ? stored : lazyList(stored, reader);
  const copy = stored instanceof Tuple ? tuple(stored) : stored.slice();
  if (isFlat(stored)) return copy;
  for (const [index, item] of stored.entries()) {
    if (item instanceof Template || item instanceof Encrypted) defer(copy, index, () => reader.open(item));
    else if (item instanceof Secret || item instanceof Unknown) defer(copy, index, () => expose(item, reader));
    else copy[index] = expose(item, reader);
  }
  return copy;
}

/** Costs nothing to make, however long the list is, so that a loop can index it. It must not be changed. */
function lazyList(stored: Value[], reader: TemplateOpener): Value[] {
  const exposed = new Map<string | symbol, Value>();
  const proxy = new Proxy(stored, {
    get(list, key) {
      const item = Reflect.get(list, key) as Value;
      return typeof item === 'object' ? remember(exposed, key, () => expose(item, reader)) : item;
    },
  });
  lazyLists.set(proxy, exposed);
  return proxy;
}

/** Makes one item of a list lazy, so that it may refer to its neighbours and costs nothing if it is never read. */
function defer(list: Value[], index: number, compute: () => Value): void {
  function settle(value: Value): Value {
    Object.defineProperty(list, index, { value, writable: true });
    return value;
  }
  Object.defineProperty(list, index, { get: () => settle(compute()), set: settle });
}

function exposeView(view: DictView, reader: TemplateOpener): DictView {
  function names(): string[] {
    reader.taint();
    return view.keys() as string[];
  }
  function read(key: string): Value | undefined {
    reader.taint();
    const member = view.get(key);
    if (member === undefined || view instanceof VariablesView) return member;
    // A view's members are data even if they look like templates, but they may be stored, so they too are copied.
    return expose(member, { open: (value) => value.text(), taint: () => reader.taint() });
  }
  return new DictView(names, read);
}

/** A copy's members, without rendering any that no template has read. */
export function membersRead(copy: Value[] | Dict, withKeys: boolean): Value[] {
  if (copy instanceof DictView) return [];
  if (Array.isArray(copy)) {
    const read = lazyLists.get(copy);
    const settled = (index: number): Value => (Object.getOwnPropertyDescriptor(copy, index)!.value ?? null) as Value;
    return Array.from(copy.keys(), (index) => read?.get(String(index)) ?? settled(index));
  }
  const members = copy instanceof LazyDict ? copy.valuesRead() : copy.values();
  return withKeys ? [...copy.keys(), ...members] : members;
}

/** Costs nothing to make, however large the stored dict is. It is copied only when a template changes it. */
export class LazyDict extends Dict {
  constructor(
    /** Undefined once everything has been copied. Until then the base class holds only the members read so far. */
    private stored: Dict | undefined,
    private readonly reader: TemplateOpener,
  ) {
    super();
  }

  /** The stored dict, while nothing in this one can have been changed and no template could change it. */
  get untouched(): Dict | undefined {
    return super.size === 0 && !readsCopies() ? this.stored : undefined;
  }

  override get size(): number {
    return this.stored?.size ?? super.size;
  }

  override keys(): Value[] {
    return this.stored?.keys() ?? super.keys();
  }

  override has(key: Value): boolean {
    return this.stored?.has(key) ?? super.has(key);
  }

  override get(key: Value): Value | undefined {
    const known = super.get(key);
    const member = known === undefined ? this.stored?.get(key) : known;
    if (known !== undefined || typeof member !== 'object') return member;
    const exposed = expose(member, this.reader);
    super.set(key, exposed);
    return exposed;
  }

  override set(key: Value, value: Value): this {
    this.copy();
    return super.set(key, value);
  }

  override delete(key: Value): boolean {
    this.copy();
    return super.delete(key);
  }

  valuesRead(): Value[] {
    return this.keys().map((key) => {
      const member = this.stored?.get(key) ?? null;
      return super.get(key) ?? (typeof member === 'object' ? null : member);
    });
  }

  private copy(): void {
    if (!this.stored) return;
    const entries = this.entries();
    this.stored = undefined;
    for (const [key, value] of entries) {
      super.delete(key);
      super.set(key, value);
    }
  }
}
