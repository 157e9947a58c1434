// An SSH server inside the test process, for tests that need no root and no daemon. Its commands run as the test's user.
import { spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import ssh2, { type AuthContext, type Connection, type ServerChannel } from 'ssh2';

const { PATH } = process.env;
/** A command names its process group as it starts, perhaps between two packets of its input. Nothing waits for that. */
const GROUP_MARK = /^.\w+group \d+\n$/;

export interface SshServerOptions {
  /** Also accepted, beside the key. */
  password?: string;
  /** Further public keys to accept. */
  authorizedKeys?: string[];
  maxSessions?: number;
  /** Hangs up on this many connections first, as a busy sshd does. */
  drop?: number;
  /** How many milliseconds a shell's input takes to reach it. */
  delay?: number;
  /** Never answers the request to authenticate, so only a client that does not wait for that gets in. */
  withholdsAcceptance?: boolean;
}

/** A new ECDSA key: the private half as PEM, and the public as in `authorized_keys`. */
export function makeKey() {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  const pem = privateKey.export({ type: 'sec1', format: 'pem' }).toString();
  return { private: pem, public: `ecdsa-sha2-nistp256 ${parseKey(pem).getPublicSSH().toString('base64')}` };
}

function parseKey(text: string) {
  const key = ssh2.utils.parseKey(text);
  if (key instanceof Error) throw key;
  return key;
}

export class SshServer {
  /** How often a shell that had answered was sent more, not counting its login and its `exit`. */
  roundTrips = 0;
  /** Connections that logged in, and the program that made each. */
  readonly clients: string[] = [];
  /** Every password that was tried. */
  readonly passwords: string[] = [];
  /** How often a client asked whether a key would be accepted, before it signed with it. */
  keyQuestions = 0;
  /** Every command line that was started. */
  readonly commands: string[] = [];
  readonly hostKey = makeKey();
  /** The shells' home folder. It holds `key` and `known_hosts` too. */
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'runner-sshd-')));
  readonly keyFile = path.join(this.home, 'key');
  readonly knownHostsFile = path.join(this.home, 'known_hosts');
  readonly #userKey = makeKey();
  readonly #sockets = new Set<net.Socket>();
  readonly #children = new Set<ChildProcess>();
  readonly #options: SshServerOptions;
  readonly #listener: net.Server;

  private constructor(options: SshServerOptions) {
    this.#options = options;
    const server = new ssh2.Server({ hostKeys: [this.hostKey.private] }, (client, info) =>
      this.#serve(client, info.header.versions.software),
    );
    let { drop = 0 } = options;
    this.#listener = net.createServer({ noDelay: true }, (socket) => {
      if (drop-- > 0) return void socket.destroy();
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
      server.injectSocket(socket);
    });
  }

  /** Call `stop` when done. */
  static async start(options: SshServerOptions = {}): Promise<SshServer> {
    const server = new SshServer(options);
    await once(server.#listener.listen(0, '127.0.0.1'), 'listening');
    fs.writeFileSync(server.keyFile, server.#userKey.private, { mode: 0o600 });
    fs.writeFileSync(server.knownHostsFile, `[127.0.0.1]:${server.port} ${server.hostKey.public}\n`);
    return server;
  }

  get port(): number {
    return (this.#listener.address() as net.AddressInfo).port;
  }

  get openConnections(): number {
    return this.#sockets.size;
  }

  /** All that a host needs to reach this server, with nothing from the user's own SSH files. */
  get variables() {
    return {
      ansible_host: '127.0.0.1',
      ansible_port: String(this.port),
      ansible_private_key_file: this.keyFile,
      ansible_ssh_common_args: `-F /dev/null -o IdentityAgent=none -o UserKnownHostsFile=${this.knownHostsFile}`,
    };
  }

  inventoryLine(name = 'a'): string {
    const pairs = Object.entries(this.variables).map(([variable, value]) => `${variable}='${value}'`);
    return `${name} ${pairs.join(' ')}\n`;
  }

  /** Breaks every connection, as a network might. */
  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  async stop(): Promise<void> {
    this.cut();
    this.#listener.close();
    for (const child of this.#children) child.kill('SIGKILL');
    await fs.promises.rm(this.home, { recursive: true, force: true, maxRetries: 3 });
  }

  #accepts(context: AuthContext): boolean {
    if (context.method === 'password') {
      this.passwords.push(context.password);
      return context.password === this.#options.password;
    }
    if (context.method !== 'publickey') return false;
    if (!context.signature) this.keyQuestions++;
    const keys = [this.#userKey.public, ...(this.#options.authorizedKeys ?? [])].map(parseKey);
    const key = keys.find((each) => each.getPublicSSH().equals(context.key.data));
    return !!key && (!context.signature || key.verify(context.blob!, context.signature, context.hashAlgo) === true);
  }

  #serve(client: Connection, software: string): void {
    let sessions = 0;
    client.on('error', () => {});
    if (this.#options.withholdsAcceptance) Object.assign(Reflect.get(client, '_protocol'), { serviceAccept() {} });
    client.on('authentication', (context) =>
      this.#accepts(context) ? context.accept() : context.reject(['publickey', 'password']),
    );
    client.on('ready', () => this.clients.push(software));
    client.on('session', (accept, reject) => {
      if (sessions >= (this.#options.maxSessions ?? Infinity)) return reject();
      sessions++;
      const session = accept().once('close', () => sessions--);
      session.on('exec', (start, _refuse, { command }) => this.#execute(command, start()));
    });
  }

  #execute(command: string, channel: ServerChannel): void {
    this.commands.push(command);
    const env = { PATH, HOME: this.home };
    const child = spawn('/bin/sh', ['-c', `exec ${command}`], { cwd: this.home, env, detached: true });
    this.#children.add(child);
    // A command may still print after the client has closed the channel.
    for (const stream of [channel, channel.stderr]) stream.on('error', () => {});
    let [answered, turns] = [true, 0];
    child.stdout
      .on('data', (chunk: Buffer) => (answered ||= !GROUP_MARK.test(chunk.toString())))
      .pipe(channel, { end: false });
    child.stderr.pipe(channel.stderr, { end: false });
    channel.on('data', (chunk: Buffer) => {
      if (answered && turns++ > 0 && chunk.toString() !== 'exit\n') this.roundTrips++;
      answered = false;
    });
    const { delay } = this.#options;
    child.stdin.on('error', () => {});
    if (delay === undefined) channel.pipe(child.stdin);
    else channel.on('data', (chunk: Buffer) => setTimeout(() => child.stdin.write(chunk), delay));
    channel.once('close', () => [child.stdin, child.stdout, child.stderr].forEach((stream) => stream.destroy()));
    child.once('exit', (code, signal) => (signal ? channel.exit(signal) : channel.exit(code ?? 0)));
    child.once('close', () => {
      this.#children.delete(child);
      channel.end();
    });
  }
}
