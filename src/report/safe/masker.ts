import { MASK, findSecrets, replaceRanges, type Range, type SecretSet } from '../../values/secret-set.ts';
import type { Secrets } from '../../values/secrets.ts';
import { withoutEscapes } from '../terminal/harmless.ts';

/** Covers the run's secrets, and those that one task has read. */
export class Masker {
  /** Without `secrets`, it changes nothing. */
  constructor(
    private readonly secrets?: Secrets,
    private readonly collected?: SecretSet,
  ) {}

  /** Changes whenever there are new secrets. */
  get generation(): number {
    return (this.secrets?.texts.size ?? 0) + (this.collected?.size ?? 0);
  }

  get longest(): number {
    return Math.max(this.secrets?.texts.longest ?? 0, this.collected?.longest ?? 0);
  }

  /** One that covers these beside the run's secrets. */
  with(collected: SecretSet): Masker {
    return this.secrets ? new Masker(this.secrets, collected) : this;
  }

  /** Whether the two cover the same secrets for now. */
  isLike({ secrets, collected }: Masker): boolean {
    return secrets === this.secrets && (collected === this.collected || (!collected?.size && !this.collected?.size));
  }

  mask(text: string): string {
    return this.cover(text, () => MASK);
  }

  /** As `mask`, but each line of a secret is covered by itself, so that lines keep their numbers. */
  maskByLine(text: string): string {
    return this.cover(text, (secret) => secret.replace(/[^\n]+/g, MASK));
  }

  /** Masks a part of a text, whose edges may cut through a secret. */
  maskPart(text: string, start: number, end: number): string {
    const inside = this.find(text)
      .filter(([from, to]) => from < end && to > start)
      .map(([from, to]): Range => [Math.max(from, start) - start, Math.min(to, end) - start]);
    return replaceRanges(text.slice(start, end), inside, () => MASK);
  }

  /** Where the secrets are, in order. Those that overlap make one range. */
  find(text: string): Range[] {
    return findSecrets(text, this.secrets?.texts, this.collected);
  }

  /** In whole lines of output, where a secret of several lines has begun that the next lines may finish. */
  unfinishedSecret(lines: string): number | undefined {
    const start = Math.min(...[this.secrets?.texts, this.collected].map((set) => set?.unfinished(lines) ?? Infinity));
    return start === Infinity ? undefined : start;
  }

  private cover(text: string, replace: (secret: string) => string): string {
    if (this.generation === 0) return text;
    const masked = replaceRanges(text, this.find(text), replace);
    if (!masked.includes('\x1b')) return masked;
    // A colour in the middle of a secret, as `grep` leaves, would hide it here but not on a screen.
    const bare = withoutEscapes(masked);
    const hidden = this.find(bare);
    return hidden.length > 0 ? replaceRanges(bare, hidden, replace) : masked;
  }
}
