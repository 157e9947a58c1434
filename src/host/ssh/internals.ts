// What runner does through ssh2's private API. The two files named ssh.test.ts check each effect.
import { createPrivateKey } from 'node:crypto';
import type { Client, ParsedKey } from 'ssh2';

interface Protocol {
  readonly _handlers: {
    EXT_INFO: (protocol: Protocol, extensions: unknown) => void;
    SERVICE_ACCEPT: (protocol: Protocol, name: string) => void;
    USERAUTH_FAILURE: (protocol: Protocol, methods: string[], isPartial: boolean) => void;
    USERAUTH_PK_OK: (protocol: Protocol) => void;
  };
  /** Without `sign`, it only asks whether the key would be accepted. */
  authPK: (user: string, key: ParsedKey, algorithm?: string, sign?: unknown) => void;
  ping(): void;
}

function protocolOf(client: Client): Protocol {
  return (client as Client & { _protocol: Protocol })._protocol;
}

/**
 * ssh2 makes an OpenSSH server sign with each of its other host keys, which costs more than the login and is of no use
 * to us. There is no option for it, so this hides the server's version.
 */
export function skipHostKeyProofs(client: Client): void {
  Object.assign(client, { _remoteVer: '' });
}

/**
 * Saves a round trip by sending the first attempt right behind the request to authenticate, once the server has named
 * the signatures that it takes. A server that names none is waited for. Call it only when the host has been verified.
 */
export function authenticateEarly(client: Client): void {
  const handlers = protocolOf(client)._handlers;
  const { EXT_INFO: noteExtensions, SERVICE_ACCEPT: begin } = handlers;
  handlers.SERVICE_ACCEPT = (protocol, name) => {
    handlers.SERVICE_ACCEPT = () => {};
    begin(protocol, name);
  };
  handlers.EXT_INFO = (protocol, extensions) => {
    noteExtensions(protocol, extensions);
    handlers.SERVICE_ACCEPT(protocol, 'ssh-userauth');
  };
}

/** Saves a round trip by not asking first about a key that needs neither a passphrase nor an agent. RFC 4252 allows it. */
export function signAtOnce(client: Client): void {
  const protocol = protocolOf(client);
  const send = protocol.authPK.bind(protocol);
  protocol.authPK = (user, key, algorithm, sign) => {
    if (!sign && key.isPrivateKey()) protocol._handlers.USERAUTH_PK_OK(protocol);
    else send(user, key, algorithm, sign);
  };
}

/** ssh2 keeps a private key as PEM, and decoding that for each login costs up to forty times as much as signing. */
export function decodeOnce(key: ParsedKey): void {
  const pem: unknown = key.getPrivatePEM();
  if (typeof pem !== 'string') return;
  for (const field of Object.getOwnPropertySymbols(key))
    if (Reflect.get(key, field) === pem) Reflect.set(key, field, createPrivateKey(pem));
}

/**
 * After the login OpenSSH announces its host keys, and holds back its next reply until TCP acknowledges them. Linux
 * delays that by 40 ms unless there is data to send, so this sends a keepalive.
 */
export function acknowledgeAtOnce(client: Client): void {
  protocolOf(client).ping();
}

/** ssh2 drops the server's list of methods when a key is refused or is not enough. */
export function onMethodsOffered(client: Client, listener: (methods: string[]) => void): void {
  const handlers = protocolOf(client)._handlers;
  const own = handlers.USERAUTH_FAILURE;
  handlers.USERAUTH_FAILURE = (protocol, methods, isPartial) => {
    listener(methods);
    own(protocol, methods, isPartial);
  };
}
