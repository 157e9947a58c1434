import type { Settings } from '../config/settings.ts';
import { Dict, type Value } from '../values/value.ts';

/** One dict from several, weakest first, as `hash_behaviour` says. A run never needs this: it reads the layers. */
export function flatten(dicts: readonly Dict[], settings: Settings): Dict {
  const merges = settings.get('DEFAULT_HASH_BEHAVIOUR') === 'merge';
  const flat = new Dict();
  for (const dict of dicts) {
    for (const [key, value] of dict) flat.set(key, merges ? mergeValues(flat.get(key), value) : value);
  }
  return flat;
}

/** `hash_behaviour = merge`: dicts are merged at every depth, and anything else is replaced. */
export function mergeValues(below: Value | undefined, above: Value): Value {
  if (!(below instanceof Dict && above instanceof Dict)) return above;
  const merged = new Dict(below);
  for (const [key, value] of above) merged.set(key, mergeValues(below.get(key), value));
  return merged;
}
