import type { Dict, Value } from '../../values/value.ts';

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
