import type { Arguments } from '../../values/callable.ts';
import { Dict, tuple, Tuple, type Value } from '../../values/value.ts';

const written = new WeakSet<Value[] | Dict>();

/** Notes that a template spelled this list or dict out, in brackets or braces. */
export function asLiteral<Container extends Value[] | Dict>(container: Container): Container {
  written.add(container);
  return container;
}

/** Ansible copies a literal wherever it turns up, so `to_yaml` never gives one an anchor, as it does other values. */
export function mayAlias(container: Value[] | Dict): boolean {
  return !written.has(container) && !(container instanceof Tuple && container.length === 0);
}

/** What an operator or slice makes only of literals is one too. */
export function madeOf(operands: readonly Value[], result: Value): Value {
  const isLiteral = Array.isArray(result) && operands.every((one) => !Array.isArray(one) || written.has(one));
  return isLiteral ? asLiteral(result) : result;
}

/** Ansible hands a function or macro a copy of a literal. Ours get the literal itself, so that changes to it are not lost. */
export function handOver({ positional, named }: Arguments): void {
  for (const value of [...positional, ...named.values()]) written.delete(value as Dict);
}

/** The copy that is made of a literal when it is printed, or comes out of a filter. Later changes to its members still show. */
export function asPrinted(value: Value): Value {
  if (!(Array.isArray(value) || value instanceof Dict) || mayAlias(value)) return value;
  return value instanceof Dict ? new Dict(value) : value instanceof Tuple ? tuple(value) : [...value];
}

/** The copy that a filter gets of a literal argument. If the filter repeats it, `to_yaml` does give it an anchor. */
export function asArgument(value: Value): Value {
  if (Array.isArray(value))
    return mayAlias(value) ? value : value instanceof Tuple ? tuple(value.map(asArgument)) : value.map(asArgument);
  if (!(value instanceof Dict) || mayAlias(value)) return value;
  return new Dict(value.entries().map(([key, member]) => [key, asArgument(member)]));
}
