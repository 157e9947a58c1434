import { RunnerError } from '../errors/error.ts';
import { parseBoolean } from '../values/boolean.ts';
import { toText } from '../values/print.ts';
import type { Secrets } from '../values/secrets.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Target } from './target.ts';

/** Every step looks for dozens of these, and V8 hashes a text that has just been joined anew each time. */
const fullNames: Record<string, string> = Object.create(null);

/** Reads a target's `ansible_*` variables. Names come without that prefix, and of several the first that is set wins. */
export class ConnectionVariables {
  constructor(
    readonly target: Target,
    private readonly secrets: Secrets,
  ) {}

  /** An empty text counts as unset. */
  text(...names: string[]): string | undefined {
    return this.read(names, 'text', (value) =>
      Array.isArray(value) || value instanceof Dict ? undefined : toText(value),
    );
  }

  secret(...names: string[]): string | undefined {
    const text = this.text(...names);
    if (text !== undefined) this.secrets.add(text);
    return text;
  }

  flag(...names: string[]): boolean | undefined {
    return this.read(names, 'true or false', parseBoolean);
  }

  count(...names: string[]): number | undefined {
    return this.read(names, 'a whole number', (value) =>
      /^\d+$/.test(toText(value)) ? Number(toText(value)) : undefined,
    );
  }

  environment(...names: string[]): Record<string, string> {
    const entries = this.read(names, 'a dictionary', (value) => (value instanceof Dict ? value.entries() : undefined));
    return Object.fromEntries((entries ?? []).map(([name, value]) => [toText(name), toText(value)]));
  }

  /** Fails if the variable is set, because passing it over would change the outcome. */
  refuse(name: string, hint: string): void {
    if (this.read([name], '', () => true)) {
      throw new RunnerError('unsupported-variable', `the variable ansible_${name} is not supported`, { hint });
    }
  }

  private read<T>(names: readonly string[], expected: string, convert: (value: Value) => T | undefined): T | undefined {
    for (const name of names) {
      const value = this.target.variable((fullNames[name] ??= `ansible_${name}`));
      if (value === undefined || value === null || value === '') continue;
      const converted = convert(value);
      if (converted !== undefined) return converted;
      throw new RunnerError('bad-connection-variable', `ansible_${name} of ${this.target.name} must be ${expected}`);
    }
    return undefined;
  }
}

/** Whether a connection's variable or option of this name holds a password, a token or a key. */
export function isSecretName(name: string): boolean {
  return /pass(word|wd|phrase)?$|token$|secret|(private|api|access)_key(_id)?$/.test(name);
}

/** Fails if a setting that would change this connection is set. `name` is how it was set, if it was. */
export function refuseSetting(name: string | undefined, hint: string): void {
  if (name !== undefined) throw new RunnerError('bad-setting', `the setting ${name} is not supported`, { hint });
}
