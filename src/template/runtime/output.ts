import { OMIT, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { Bytes } from '../python/objects.ts';
import { rebuild } from './finish.ts';

/** Collects what a template, macro or block writes. None is dropped, one value keeps its type, and several are text. */
export class Output {
  private count = 0;
  private first: Value = null;
  private text = '';
  private missing: Undefined | undefined;

  get result(): Value {
    return this.missing ?? (this.count > 1 ? this.text : this.first);
  }

  write(value: Value): void {
    if (value === null) return;
    if (value instanceof Undefined) {
      this.missing ??= value;
    } else if (++this.count === 1) {
      this.first = value;
    } else {
      if (this.count === 2) this.text = printed(this.first);
      this.text += printed(value);
    }
  }
}

/** A value as it appears among other output. */
export function printed(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === OMIT) return '';
  return value instanceof Bytes ? value.plain() : toText(rebuild(value, (object) => object));
}
