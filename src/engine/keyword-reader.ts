// Renders keywords, and checks that each has its type.
import { RunnerError, withPosition } from '../errors/error.ts';
import type { Keyword } from '../project/keywords.ts';
import type { Written } from '../project/model.ts';
import type { Templar } from '../template/templar.ts';
import { parseBoolean } from '../values/boolean.ts';
import { OMIT } from '../values/markers.ts';
import { contentOf } from '../values/bytes.ts';
import { repr, toText } from '../values/print.ts';
import type { Value } from '../values/value.ts';
import { valueOf, type Settled } from '../waiting/replay.ts';

export class KeywordReader<Name extends string = Keyword> {
  constructor(
    private readonly keywords: ReadonlyMap<Name, Written>,
    private readonly templar: () => Templar,
    /** What has been rendered ahead. */
    private readonly rendered?: ReadonlyMap<Written, Settled<Value>>,
  ) {}

  /** Undefined if it is not given, or renders to nothing. */
  value(name: Name): Value | undefined {
    return this.read(name)?.value;
  }

  text(name: Name): string | undefined {
    const value = this.value(name);
    return value === undefined || value === '' ? undefined : contentOf(value);
  }

  flag(name: Name): boolean | undefined {
    return this.typed(name, 'true or false', parseBoolean);
  }

  number(name: Name): number | undefined {
    return this.typed(name, 'a number', (value) => {
      const text = toText(value).replace(/%$/, '');
      return text.trim() === '' || Number.isNaN(Number(text)) ? undefined : Number(text);
    });
  }

  choice<const Choice extends string>(name: Name, choices: readonly Choice[]): Choice | undefined {
    return this.typed(name, `one of ${choices.join(', ')}`, (value) => choices.find((choice) => choice === value));
  }

  private typed<T>(name: Name, expected: string, convert: (value: Value) => T | undefined): T | undefined {
    const rendered = this.read(name);
    if (!rendered) return undefined;
    const converted = convert(rendered.value);
    if (converted !== undefined) return converted;
    throw new RunnerError('bad-keyword', `"${name}" must be ${expected}, not ${repr(rendered.value)}`, {
      at: rendered.at,
    });
  }

  private read(name: Name): Written | undefined {
    for (let written = this.keywords.get(name); written; written = written.outer) {
      const value = this.render(written);
      if (value !== OMIT) return value === null ? undefined : { value, at: written.at };
    }
    return undefined;
  }

  render(written: Written): Value {
    const { value, at } = written;
    if (typeof value !== 'object') return value;
    const known = this.rendered?.get(written);
    return known ? valueOf(known) : withPosition(at, () => this.templar().render(value));
  }
}
