import { RunnerError, type Warn } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { Encrypted } from '../markers.ts';

export interface YamlOptions {
  /** The text is the project's own, so its strings may be templates. */
  readonly authored?: boolean | undefined;
  readonly warn?: Warn | undefined;
  /** Called when a `!vault` value is first read, which may be never. What it gives is called at every read. */
  readonly openVault?: ((envelope: string, at: Span) => () => string) | undefined;
}

export function vaultValue(envelope: string, locate: () => Span, { openVault }: YamlOptions): Encrypted {
  let open: (() => string) | undefined;
  return new Encrypted(envelope, () => {
    if (!openVault) throw new RunnerError('vault-locked', 'a !vault value cannot be opened here', { at: locate() });
    return (open ??= openVault(envelope, locate()))();
  });
}
