import type { ErrorDetails } from '../../errors/error.ts';
import { Unreachable } from '../failure.ts';

/** `dropped` by a busy server is retried soon, `refused` never, and `unknown` as often as the settings say. */
export type FailureKind = 'dropped' | 'refused' | 'unknown';

export class ConnectFailed extends Unreachable {
  constructor(
    cause: string,
    readonly kind: FailureKind = 'unknown',
    details?: ErrorDetails,
  ) {
    super(`Failed to connect to the host via ssh: ${cause}`, details);
  }
}

/** The built-in client cannot serve this host. The message completes "it needs ...". */
export class NeedsSystemSsh extends Error {}
