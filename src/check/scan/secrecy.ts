// Whether a value must not be shown. Masking alone would miss a short secret, or one that a filter has changed.
import { Encrypted } from '../../values/markers.ts';
import { Secret } from '../../values/secrets.ts';
import { Dict, DictView, type Value } from '../../values/value.ts';
import type { Definition } from './definitions.ts';
import type { StaticVariables } from './static-variables.ts';

const PASSWORD_VARIABLE = /^ansible_(?:\w+_)?pass(?:word|phrase)?$/;

type Defined = Pick<Definition, 'value' | 'at' | 'isSecret'>;

export function isSecretItself(name: string, { value, at, isSecret }: Defined): boolean {
  return PASSWORD_VARIABLE.test(name) || isSecret === true || at?.file.secret === true || holdsVault(value);
}

/** Whether the value, or a variable that it read, is secret. `staticVars` must have rendered this value and nothing else. */
export function isSecret(definition: Defined, staticVars: StaticVariables, name = ''): boolean {
  const readsSecret = (read: string): boolean =>
    staticVars
      .definitions(read)
      .some((one, index) => (index === 0 || one.value instanceof Dict) && isSecretItself(read, one));
  return isSecretItself(name, definition) || [...staticVars.read].some(readsSecret);
}

function holdsVault(value: Value | undefined): boolean {
  if (value instanceof DictView) return false;
  return Array.isArray(value) || value instanceof Dict
    ? [...value.values()].some(holdsVault)
    : value instanceof Encrypted || value instanceof Secret;
}
