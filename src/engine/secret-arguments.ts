// Masks arguments by their names, where the module has not run and their values are not among the known secrets.
import type { ModuleEntry } from '../project/modules/entry.ts';
import type { Arg, ArgSpecs } from '../sdk/args/arg.ts';
import { declaredName } from '../sdk/args/convert.ts';
import type { Module } from '../sdk/module.ts';
import { namesCredential } from '../values/everyday.ts';
import { toText } from '../values/print.ts';
import { mapScalars, Secret, whollyMasked } from '../values/secrets.ts';
import { Dict, mapMembers, type Value } from '../values/value.ts';

/** Whether what stands under this key of the arguments may be secret. The arguments' own names have the depth 0. */
export type SecretKey = (key: string, depth: number) => boolean;

/** `hasRun` means that the module has said which values are secret. */
export function secretKeysOf(entry: ModuleEntry | undefined, module: Module | undefined, hasRun = false): SecretKey {
  if (!entry || !module || entry.origin === 'missing') return () => true;
  const names = module.secretArguments?.() ?? new Set(secretFields(module.args));
  if (names === 'any') return hasRun ? namesCredential : () => true;
  if (entry.origin === 'bridge') return (key) => names.has(key) || namesCredential(key);
  const mayBeHandedOver = !hasRun && entry.original !== undefined;
  return (key, depth) => names.has(key) || (mayBeHandedOver && depth === 0 && !declaredName(module.args, key));
}

function secretFields(specs: ArgSpecs): string[] {
  const inside = ({ shape }: Arg): string[] =>
    shape.kind === 'object' ? secretFields(shape.fields) : shape.kind === 'list' ? inside(shape.element) : [];
  return Object.entries(specs).flatMap(([name, spec]) =>
    spec.secret ? [name, ...(spec.aliases ?? [])] : inside(spec),
  );
}

export function withKeysMasked(value: Value, isSecret: SecretKey, mask = whollyMasked, depth = 0): Value {
  const inside = (member: Value): Value => withKeysMasked(member, isSecret, mask, depth + 1);
  if (!(value instanceof Dict)) return mapMembers(value, inside);
  return new Dict(
    value.entries().map(([key, member]) => [key, isSecret(toText(key), depth) ? mask(member) : inside(member)]),
  );
}

/** A password in a URL is no argument of its own. */
export function withUrlPasswordsMarked(args: Value): Value {
  return mapScalars(args, (scalar) => {
    const passwords = Array.from(toText(scalar).matchAll(/:\/\/[^\s/:@]*:([^\s/]+)@/g), ([, password]) => password!);
    return passwords.length > 0 ? new Secret(scalar, passwords) : scalar;
  });
}
