// The one thing that a host must be able to do: send a request and keep the answer.
import type { Script } from 'playbook-runner';
import type { Address } from './address.ts';

export type Header = readonly [name: string, value: string];

export interface Connection {
  /** How many seconds the other side may stay silent. */
  readonly timeout: number;
  readonly validate_certs: boolean;
  readonly ca_path?: string | undefined;
  readonly client_cert?: string | undefined;
  readonly client_key?: string | undefined;
  readonly ciphers?: readonly string[] | undefined;
  readonly unix_socket?: string | undefined;
}

/** One request. Redirects and challenges are answered by the controller, with further ones. */
export interface Hop extends Connection {
  readonly method: string;
  readonly address: Address;
  readonly proxy: Address | undefined;
  readonly headers: readonly Header[];
  /** The size of the body, which is in the file `$payload`. */
  readonly size: number | undefined;
}

export interface Carriage {
  /** Put into the private file `$dir/preface`. Whatever may be secret goes here or in `env`. */
  readonly preface: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Fills `$dir/head` and `$dir/body`, or fails with the reason on standard error. */
  readonly script: Script;
}

export type Carrier = (hop: Hop) => Carriage;
