import type { LimitFunction } from 'p-limit';
import { remember } from '../values/remember.ts';

/** The places that hosts hold under a limit. A host holds one at most, however often it asks. */
export class Slots {
  private readonly held = new Map<string, Promise<() => void>>();

  constructor(private readonly limit: LimitFunction) {}

  async take(host: string): Promise<void> {
    const queue = (): Promise<() => void> =>
      new Promise((granted) => void this.limit(() => new Promise<void>((release) => granted(release))));
    await remember(this.held, host, queue);
  }

  release(host: string): void {
    void this.held.get(host)?.then((release) => release());
    this.held.delete(host);
  }
}
