// HTTP from the host, as modules see it. Options have the names that Ansible's modules give them.

export type Header = readonly [name: string, value: string];

export interface ConnectionOptions {
  /** How many seconds the server may stay silent. The default is 10. */
  readonly timeout?: number | undefined;
  readonly validate_certs?: boolean | undefined;
  readonly ca_path?: string | undefined;
  readonly client_cert?: string | undefined;
  readonly client_key?: string | undefined;
  readonly ciphers?: readonly string[] | undefined;
  readonly unix_socket?: string | undefined;
}

/** The members with underscores are as for the `uri` module. By default a redirected POST becomes a GET. */
export interface HttpRequest extends ConnectionOptions {
  /** An http, https, ftp or file URL. */
  readonly url: string;
  readonly method?: string | undefined;
  readonly headers?: readonly Header[] | undefined;
  /** Bytes on the controller, or a file on the host. */
  readonly body?: Buffer | { readonly path: string; readonly size: number } | undefined;
  /** Whether to bring the response's body to the controller, as is the default. */
  readonly read?: boolean | 'json-or-error' | undefined;
  /** A folder on the host in which the response's body stays. It is made if need be, and the caller removes it. */
  readonly folder?: string | undefined;
  /** As for a query. By default a failure, or an answer from the host itself, depends on everything, and any other on nothing. */
  readonly reads?: readonly string[] | undefined;
  readonly follow_redirects?: 'all' | 'yes' | 'safe' | 'urllib2' | 'no' | 'none' | undefined;
  readonly unredirected_headers?: readonly string[] | undefined;
  readonly url_username?: string | undefined;
  readonly url_password?: string | undefined;
  readonly force_basic_auth?: boolean | undefined;
  readonly use_netrc?: boolean | undefined;
  readonly use_proxy?: boolean | undefined;
  readonly decompress?: boolean | undefined;
}

export interface HttpResponse {
  /** -1 if there was no response. A file or FTP URL that could be read has null. */
  readonly status: number | null;
  readonly ok: boolean;
  /** The status in Ansible's words, or what went wrong. */
  readonly msg: string;
  /** Where the redirects led, without any login. */
  readonly url: string;
  /** By their names in lower case. `location` is absolute. */
  readonly headers: ReadonlyMap<string, string>;
  readonly cookies: readonly (readonly [name: string, value: string])[];
  readonly content: Buffer;
  /** The body on the host, if the request had a `folder`. */
  readonly file: string;
}
