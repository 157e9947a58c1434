import { Dict, type Value } from '../../values/value.ts';

const written = new WeakSet<Value[] | Dict>();

/** Notes that a template spelled this list or dict out, in brackets or braces. */
export function asLiteral<Container extends Value[] | Dict>(container: Container): Container {
  written.add(container);
  return container;
}

/** Ansible copies a literal wherever it turns up, so `to_yaml` never gives one an anchor, as it does other values. */
export function mayAlias(container: Value[] | Dict): boolean {
  return !written.has(container);
}

/** The copy that a filter gets of a literal argument. If the filter repeats it, `to_yaml` does give it an anchor. */
export function asArgument(value: Value): Value {
  if (Array.isArray(value)) return mayAlias(value) ? value : value.map(asArgument);
  if (!(value instanceof Dict) || mayAlias(value)) return value;
  return new Dict(value.entries().map(([key, member]) => [key, asArgument(member)]));
}
