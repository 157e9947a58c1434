// OpenSSH's keys, through the host's ssh-keygen.
import { fail, sh, type Reader, type Script } from 'playbook-runner';
import type { Format } from './input.ts';
import { ask, MAKE_WORK_FOLDER, OPEN_SOURCE, sourceValues, withValues } from './program.ts';
import type { PrivateScript, Source } from './program.ts';

export interface Summary {
  readonly type: string;
  readonly size: number;
  readonly fingerprint: string;
}

export interface PublicKey {
  /** Its type and its Base64. */
  readonly key: string;
  readonly comment: string;
}

/** The comment is that in the private key, which OpenSSH prints from 8.2 on. */
export type SshKey = Summary & PublicKey;

export interface KeyFile {
  readonly source: Source | undefined;
  readonly passphrase: string | undefined;
  readonly scratch: string;
}

/** With no terminal and no helper to ask, ssh-keygen reads the passphrase from its input: twice, for a new key. */
function keygen(passphrase: string | undefined, flag: '-N' | '-P', words: Script): Script {
  if (!passphrase) return sh`ssh-keygen ${flag} '' ${words} </dev/null`;
  return sh`printf '%s\n' "$passphrase" "$passphrase" |
(unset DISPLAY WAYLAND_DISPLAY; SSH_ASKPASS_REQUIRE=never setsid ssh-keygen ${words})`;
}

const COPY_KEY = sh`[ -n "$work" ] || { ${MAKE_WORK_FOLDER}; }; cat <"$path" >"$work/key" || exit; path=$work/key`;

/** ssh-keygen refuses a key that others may read, though the task's own `mode` may ask for that. */
const OPEN_KEY = sh`${OPEN_SOURCE}; case $(ls -lLd "$path") in ????------*) ;; *) ${COPY_KEY}; esac`;

const KEY_AT_FAULT = /incorrect passphrase|invalid format|error in libcrypto|incomplete message|load failed/;
const NOT_LOCKED = 3;

function valuesOf({ source, scratch, passphrase }: KeyFile): Record<string, string | undefined> {
  return { ...sourceValues(source, scratch), passphrase };
}

/** A key counts as unreadable if it has no passphrase and one is given, too. */
export function sshKeyFormat(passphrase = ''): Format<SshKey> {
  const requireLock = passphrase
    ? sh`! ${keygen('', '-P', sh`-y -f "$path"`)} >/dev/null 2>&1 || exit ${NOT_LOCKED}`
    : sh`:`;
  const script = sh`${OPEN_KEY}; ${requireLock}; public=$(${keygen(passphrase, '-P', sh`-y -f "$path"`)}) || exit
printf '%s\n' "$public" | ssh-keygen -l -f - && printf '%s\n' "$public"`;
  return {
    name: `ssh key ${passphrase}`,
    async read(host, source) {
      const values = valuesOf({ source, passphrase, scratch: (await host.account()).scratch });
      const { rc, stdout, stderr } = await ask(host, 'ssh-keygen', withValues(values, script));
      if (rc === NOT_LOCKED || (rc !== 0 && KEY_AT_FAULT.test(stderr))) return undefined;
      const [listing = '', line = ''] = stdout.split('\n');
      const [summary, publicKey] = [parseSummary(listing), parsePublicKey(line)];
      return summary && publicKey ? { ...summary, ...publicKey } : fail(`ssh-keygen cannot read the key: ${stderr}`);
    },
  };
}

/** What can be told of a key without its passphrase. */
export async function readSummary(host: Reader, file: KeyFile): Promise<Summary | undefined> {
  const script = withValues(valuesOf(file), sh`${OPEN_SOURCE}; ssh-keygen -l -f "$path" </dev/null`);
  return parseSummary((await ask(host, 'ssh-keygen', script)).stdout.trim());
}

function parseSummary(line: string): Summary | undefined {
  const [, size, fingerprint, type] = /^(\d+) (\S+) .*\((\S+)\)$/s.exec(line) ?? [];
  return type === undefined ? undefined : { type: type.toLowerCase(), size: Number(size), fingerprint: fingerprint! };
}

export function parsePublicKey(text: string): PublicKey | undefined {
  const [, key, comment = ''] = /^(\S+ \S+)(?: (.*))?$/s.exec(text.replace(/^[ \n]+|[ \r\n]+$/g, '')) ?? [];
  return key === undefined ? undefined : { key, comment };
}

export const PUBLIC_KEY: Format<PublicKey> = {
  name: 'ssh public key',
  async read(host, source) {
    if ('text' in source) return parsePublicKey(source.text);
    return parsePublicKey((await host.query(sh`cat <${source.path}`, { reads: [] })).stdout);
  },
};

export function printNewKey(file: KeyFile, type: string, size: number, comment: string): PrivateScript {
  const generate = keygen(file.passphrase, '-N', sh`-q -t ${type} -b ${size} -C ${comment} -f "$work/key"`);
  return withValues(valuesOf(file), sh`${MAKE_WORK_FOLDER}; ${generate} >&2 && cat "$work/key"`);
}

/** The same key, with another comment. */
export function printCommented(file: KeyFile, comment: string): PrivateScript {
  const edit = keygen(file.passphrase, '-P', sh`-q -o -c -C ${comment} -f "$path"`);
  return withValues(valuesOf(file), sh`${OPEN_SOURCE}; ${COPY_KEY}; ${edit} >&2 && cat "$path"`);
}

/** `ending` follows the key's Base64. */
export function printPublicKey(file: KeyFile, ending: string): PrivateScript {
  const script = sh`${OPEN_KEY}; public=$(${keygen(file.passphrase, '-P', sh`-y -f "$path"`)}) || exit
set -f; set -- $public; printf '%s %s%s\n' "$1" "$2" ${ending}`;
  return withValues(valuesOf(file), script);
}
