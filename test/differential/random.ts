import { createHash } from 'node:crypto';

/** Choices that depend only on the seed. */
export class Random {
  #draws = 0;

  constructor(private readonly seed: string) {}

  chance(probability: number): boolean {
    return this.#next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.#next() * choices.length)]!;
  }

  /** Up to `most` of the choices, which may repeat. */
  several<T>(choices: readonly T[], most: number): T[] {
    return Array.from({ length: Math.floor(this.#next() * (most + 1)) }, () => this.pick(choices));
  }

  /** Each key with that probability, and with one of its values. */
  some(choices: Record<string, readonly unknown[]>, probability = 0.25): Record<string, unknown> {
    const chosen = Object.entries(choices).filter(() => this.chance(probability));
    return Object.fromEntries(chosen.map(([key, values]) => [key, this.pick(values)]));
  }

  #next(): number {
    return createHash('sha256').update(`${this.seed} ${this.#draws++}`).digest().readUInt32BE() / 2 ** 32;
  }
}
