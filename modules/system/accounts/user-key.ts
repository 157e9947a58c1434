// A user's own SSH key.
import { posix } from 'node:path';
import { requireProgram, sh, type Change, type Difference, type Fields, type Script } from 'playbook-runner';
import { changeSetting } from '../setting.ts';
import { undoFiles } from '../undo/files.ts';
import { undoFolder } from '../undo/folders.ts';
import type { User } from './database.ts';
import type { UserArgs } from './user-arguments.ts';

export interface Key {
  /** Whether either half is there. */
  readonly exists: boolean;
  readonly fingerprint: string;
  readonly publicKey: string | null;
}

function keyName({ ssh_key_file, ssh_key_type }: UserArgs): string {
  return ssh_key_file ?? `.ssh/id_${ssh_key_type}`;
}

export function keyPath(args: UserArgs, home: string): string {
  const name = keyName(args);
  return name.startsWith('/') ? name : `${home.replace(/\/$/, '')}/${name}`;
}

/** Prints what `keyOf` reads, for the home in `$home`. */
export function printKey(args: UserArgs): Script {
  const name = keyName(args);
  return sh`key=${!name.startsWith('/') && sh`$home/`}${name}
if [ -e "$key" ] || [ -e "$key.pub" ]; then
  printf 'key\0'; ssh-keygen -l -f "$key" 2>&1 </dev/null; printf '\0'; cat "$key.pub" 2>/dev/null || :
fi`;
}

export function keyOf([mark, fingerprint = '', publicKey = '']: readonly string[]): Key {
  return { exists: mark === 'key', fingerprint: fingerprint.trim(), publicKey: publicKey.trim() || null };
}

export function keyFields(args: UserArgs, home: string, key: Key): Fields {
  if (!args.generate_ssh_key) return {};
  return { ssh_fingerprint: key.fingerprint, ssh_key_file: keyPath(args, home), ssh_public_key: key.publicKey };
}

export function keyDifference(args: UserArgs, home: string, { exists }: Key): Difference {
  return {
    subject: keyPath(args, home),
    before: { ssh_key: exists ? '(old)' : 'absent' },
    after: { ssh_key: '(new)' },
  };
}

/** The key is made in a private folder and then moved, so an old one outlives a failure. */
export function planKey(args: UserArgs, { name, home, uid, gid }: User, key: Key, scratch: string): Change {
  const { ssh_key_type, ssh_key_bits, ssh_key_comment, ssh_key_passphrase: passphrase } = args;
  const path = keyPath(args, home);
  const folder = posix.dirname(path);
  const owner = `${uid}:${gid}`;
  const comment = ssh_key_comment ?? sh`"ansible-generated on $(uname -n)"`;
  const generate = sh`ssh-keygen -t ${ssh_key_type} ${!!ssh_key_bits && ['-b', ssh_key_bits]} -C ${comment} -f "$work/key"`;
  const homeless = `User ${name} home directory does not exist`;
  const commands = [
    requireProgram('ssh-keygen'),
    sh`[ -d ${keyName(args).startsWith('/') ? '/' : home} ] || { echo ${homeless} >&2; false; }`,
    sh`[ -d ${folder} ] || { mkdir -m 700 ${folder} && chown -h ${owner} ${folder}; }`,
    sh`work=$(mktemp -d ${`${scratch}/key.XXXXXX`}) && trap 'rm -rf "$work"' EXIT`,
    // With no terminal and no helper to ask, ssh-keygen reads the passphrase, twice, from its input.
    passphrase
      ? sh`unset DISPLAY WAYLAND_DISPLAY; SSH_ASKPASS_REQUIRE=never setsid ${generate}`
      : sh`${generate} -N ''`,
    sh`chown ${owner} "$work/key" "$work/key.pub"`,
    sh`rm -f ${path} ${`${path}.pub`} && mv "$work/key" ${path} && mv "$work/key.pub" ${`${path}.pub`}`,
    sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon ${folder} ${path} ${`${path}.pub`} 2>/dev/null || :`,
  ];
  const stdin = passphrase ? `${passphrase}\n${passphrase}\n` : undefined;
  return changeSetting.plan({
    ...keyDifference(args, home, key),
    resource: `file:${path}`,
    touches: [`${path}.pub`],
    script: sh.all(commands),
    undo: [undoFolder(folder), undoFiles({ name: path, paths: [path, `${path}.pub`] })],
    stdin,
    fields: { name },
  });
}
