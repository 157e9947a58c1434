// Variables and options as a callback gets them. It may record them before any task has shown which are secret, so names count too.
import { namesCredential } from '../../values/everyday.ts';
import { Encrypted, Template } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { findSecrets, MASK, replaceRanges, SecretSet } from '../../values/secret-set.ts';
import { collectingSecrets, Secret, whollyMasked, type Secrets } from '../../values/secrets.ts';
import { Dict, DictView, mapMembers, type Value } from '../../values/value.ts';

/** Their keys are the names of hosts and groups. */
const BY_INVENTORY_NAME = new Set(['hostvars', 'groups']);

export class VariableMasker {
  /** The short secrets that `hostvars` has rendered. */
  private readonly drawn = new SecretSet();

  constructor(
    private readonly secrets: Secrets,
    private readonly onMasked: (variable: string) => void,
  ) {}

  /** `value` is the variable `name` or a part of it. Without a name, it is a mapping of variables. */
  mask(value: Value, name = '', heedsKeys = true): Value {
    if (value instanceof DictView) {
      const read = (key: string): Value | undefined => {
        const member = collectingSecrets(this.drawn, () => value.get(key));
        return member === undefined ? undefined : this.member(key, member, key, heedsKeys);
      };
      return new DictView(() => value.keys().map(toText), read);
    }
    if (value instanceof Dict) {
      const member = (key: string, item: Value): Value => this.member(key, item, name || key, heedsKeys);
      return new Dict(value.entries().map(([key, item]) => [key, member(toText(key), item)]));
    }
    if (Array.isArray(value)) return mapMembers(value, (item) => this.mask(item, name));
    const masked = this.scalar(value);
    if (masked !== value) this.onMasked(name);
    return masked;
  }

  private member(key: string, value: Value, name: string, heedsKey: boolean): Value {
    const isCredential = heedsKey && !(value instanceof DictView) && namesCredential(key);
    const masked = this.mask(value, name, !BY_INVENTORY_NAME.has(key));
    if (!isCredential) return masked;
    const hidden = whollyMasked(masked);
    if (toText(hidden).includes(MASK)) this.onMasked(name);
    return hidden;
  }

  private scalar(value: Value): Value {
    if (value instanceof Secret || value instanceof Encrypted) return MASK;
    if (value instanceof Template && value.at?.file.secret) return whollyMasked(value);
    if (typeof value !== 'string' && typeof value !== 'bigint' && !(value instanceof Template)) return value;
    const text = toText(value);
    const ranges = findSecrets(text, this.secrets.texts, this.drawn);
    return ranges.length === 0 ? value : replaceRanges(text, ranges, () => MASK);
  }
}

const PAIR = /(?<![\w.-])(["']?([\w.-]+)["']?\s*[=:]\s*)("(?:\\.|[^"\\])*"|'[^']*'|[^\s{["'][^\s]*)/g;

/** For the text of `-e` or `-a`, which is `name=value` pairs, JSON or YAML. */
export function maskOption(text: string, secrets: Secrets): string {
  return replaceRanges(text, secrets.texts.find(text), () => MASK).replace(
    PAIR,
    (pair, start: string, name: string, value: string) =>
      namesCredential(name) ? `${start}${/^["']/.test(value) ? `"${MASK}"` : MASK}` : pair,
  );
}
