// A backend is the program on the host that sends one request and stores the reply: curl, or else a raw connection.
import type { Script } from '../../host/script.ts';
import type { ConnectionOptions, Header } from './request.ts';
import type { Url } from './url.ts';

/** One request. Redirects and challenges are answered by the controller, with further ones. */
export interface SingleRequest extends ConnectionOptions {
  readonly timeout: number;
  readonly validate_certs: boolean;
  readonly method: string;
  readonly address: Url;
  readonly proxy: Url | undefined;
  readonly headers: readonly Header[];
  /** The size of the body, which is in the file `$payload`. */
  readonly size: number | undefined;
}

export interface BackendCommand {
  /** Put into the private file `$dir/request`. Whatever may be secret goes here or in `env`. */
  readonly prelude: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Fills `$dir/head` and `$dir/body`, or fails with the reason on standard error. */
  readonly script: Script;
}

export type Backend = (request: SingleRequest) => BackendCommand;
