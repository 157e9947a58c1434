import { Bytes } from '../../values/bytes.ts';
import { OMIT, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { readsCopies } from '../python/methods/changes.ts';
import { rebuild } from './finish.ts';
import { asPrinted } from './literals.ts';

/** Collects what a template, macro or block writes. None is dropped, one value keeps its type, and several are text. */
export class Output {
  private count = 0;
  private first: Value = null;
  /** As in Ansible, a list or dict that the template may still change becomes text only at the end. */
  private earlier: Value[] | undefined;
  private text = '';
  private missing: Undefined | undefined;

  get result(): Value {
    return this.missing ?? (this.count > 1 ? (this.earlier?.map(printed).join('') ?? '') + this.text : this.first);
  }

  write(given: Value): void {
    if (given === null) return;
    const value = typeof given === 'object' && readsCopies() ? asPrinted(given) : given;
    if (value instanceof Undefined) {
      this.missing ??= value;
    } else if (++this.count === 1) {
      this.first = value;
    } else {
      if (this.count === 2) this.append(this.first);
      this.append(value);
    }
  }

  private append(value: Value): void {
    if (readsCopies() && (Array.isArray(value) || value instanceof Dict)) {
      (this.earlier ??= []).push(this.text, value);
      this.text = '';
    } else this.text += printed(value);
  }
}

/** A value as it appears among other output. */
export function printed(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === OMIT) return '';
  return value instanceof Bytes ? value.plain() : toText(rebuild(value, (object) => object));
}
