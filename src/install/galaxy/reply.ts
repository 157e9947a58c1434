import { RunnerError } from '../../errors/error.ts';
import { withoutLogin } from '../urls.ts';

/** Part of a server's JSON. Asking it for a shape that it lacks is an error that names the field. */
export class JsonReply {
  constructor(
    private readonly value: unknown,
    readonly url: URL,
    private readonly path: readonly string[] = [],
  ) {}

  get exists(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  at(key: string): JsonReply {
    const member =
      this.exists && Object.hasOwn(this.value as object, key)
        ? (this.value as Record<string, unknown>)[key]
        : undefined;
    return new JsonReply(member, this.url, [...this.path, key]);
  }

  text(): string {
    return typeof this.value === 'string' || typeof this.value === 'number' ? String(this.value) : this.refuse('text');
  }

  optionalText(): string | undefined {
    return (this.exists && this.text()) || undefined;
  }

  items(): JsonReply[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.at(String(index))) : this.refuse('list');
  }

  keys(): string[] {
    return typeof this.value === 'object' && this.value ? Object.keys(this.value) : this.refuse('mapping');
  }

  refuse(expected: string): never {
    const field = this.path.join('.');
    throw new RunnerError(
      'bad-reply',
      `the answer from ${withoutLogin(this.url.href)} has no ${expected} at "${field}"`,
    );
  }
}
