import { Template } from './markers.ts';
import { Dict, type Value } from './value.ts';

/** Shorter values are not masked: they would blank out ordinary words and numbers. */
export const MIN_SECRET_LENGTH = 6;

/** The run's secret texts. Vault, connections and modules add to it; `report` masks them in everything it writes. */
export class Secrets {
  private readonly known = new Set<string>();

  /** It only grows, so its size tells a reader whether there is anything new. */
  get texts(): ReadonlySet<string> {
    return this.known;
  }

  /** Adds a text, or every text and integer in a list or among a dict's values. */
  add(value: Value): void {
    if (typeof value === 'string' || typeof value === 'bigint') {
      const text = String(value).trim();
      if (text.length >= MIN_SECRET_LENGTH) this.known.add(text);
    } else if (value instanceof Template) {
      // The text between its markers is the secret part; it may also be a password that only looks like a template.
      this.add([value.source, ...value.source.split(/\{[{%#].*?(?:[}%#]\}|$)/s)]);
    } else if (Array.isArray(value) || value instanceof Dict) {
      for (const item of value.values()) this.add(item);
    }
  }
}
