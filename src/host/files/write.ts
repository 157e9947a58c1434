// Replacing a file so that it is always wholly old or wholly new.
import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { posix } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { decodeUtf8 } from '../../text/stray-bytes.ts';
import { splitWords } from '../../text/words.ts';
import type { Account, Host, Reader } from '../host.ts';
import { remember } from '../../values/remember.ts';
import { sh, type Script } from '../script.ts';
import { adjustCommands, adjustmentsFor, type Attributes, type Present } from './attributes.ts';
import { modeWhenWritten } from './change.ts';
import type { Supply } from './content.ts';
import { lockFolder, requireUnchanged } from './guard.ts';
import type { RemoteFile } from './inspect.ts';
import { keepLabel, labelAsNew } from './labels.ts';
import { replaceIfUnchanged } from './late-writes.ts';
import { formatMode } from './mode.ts';
import { defineFormat, newMarker, parseStats, statCommand, type FileStat } from './stat.ts';
import { anchored, operand, word } from './names.ts';
import { claimTemporary, TEMPORARY } from './temporary.ts';
import { toolsOf, usePlainPath } from './tools.ts';

export interface WriteOptions extends Attributes {
  /** Keep the old file beside the new one, under a name with the date. */
  readonly backup?: boolean | undefined;
  /** A command, with `%s` for the new file, that must succeed before the file takes its place. */
  readonly validate?: string | undefined;
  /** Overwrite in place where an atomic replacement is impossible. */
  readonly unsafe_writes?: boolean | undefined;
  /** Write into a file that is there and writable, so that whatever has it mounted sees the change. It is not atomic. */
  readonly inPlace?: boolean | undefined;
  /** The new content owes nothing to the old, so it is written even if the file has changed since it was read. */
  readonly overwrite?: boolean | undefined;
}

export interface WriteResult {
  readonly stat: FileStat | undefined;
  readonly backup?: string | undefined;
  /** For a file that was written: whether its attributes differ from those that it would have had anyway. */
  readonly adjusted?: boolean | undefined;
}

export class ValidationFailed extends RunnerError {
  constructor(readonly output: { readonly rc: number; readonly stdout: string; readonly stderr: string }) {
    super('failed', 'failed to validate');
  }
}

/** `first` runs before anything else, in the same round trip. */
export async function writeFile(
  host: Host,
  before: RemoteFile,
  supply: Supply,
  options: WriteOptions,
  first: readonly Script[],
): Promise<WriteResult> {
  const account = await host.account();
  const [marker, verdict] = [newMarker(), newMarker()];
  const target = operand(before.realPath);
  const backup = backupOf(before, options);
  const { early, late, birthMode } = attributeCommands(before, options);
  const measure = (file: Script): Script => sh`seen=$(${statCommand(account)} ${file})`;
  const adjust = sh.all([...early, measure(TEMPORARY)]);
  // Some validators go by the extension.
  const suffix = options.validate === undefined ? '' : posix.extname(before.path).slice(0, 20);
  const isPrivate = (modeWhenWritten(before, options) & constants.S_IROTH) === 0;
  const backUp = backup === undefined ? [] : keepCopy(before, operand(backup));
  const steps = [
    ...first,
    sh`folder=${word(posix.dirname(anchored(before.realPath)))}`,
    ...(options.unsafe_writes ? [sh`[ -w "$folder" ] || folder=${account.scratch}`] : []),
    claimTemporary(host, sh`"$folder"`, suffix),
    isPrivate
      ? sh`${makePrivateTemporary(suffix)} && { ${supply.command}; } >${TEMPORARY}`
      : sh`umask ${formatMode(0o777 & ~(birthMode ?? 0o600))}; set -C; { ${supply.command}; } >${TEMPORARY}`,
    sh`umask ${formatMode(account.umask)}; set +C`,
    ...labelling(before, account),
    ...(birthMode === undefined ? [adjust] : [measure(TEMPORARY), unlessModeIs(birthMode, adjust)]),
    ...(supply.size === undefined ? [] : [requireSize(supply.size, before.path)]),
    ...(options.validate === undefined ? [] : [await validation(host, options.validate, verdict)]),
    lockFolder(word(posix.dirname(anchored(before.realPath)))),
    ...placing(account, before, options, backUp),
    ...(late.length > 0 || mayWriteInPlace(options) ? [...late, measure(target)] : []),
    sh`printf '%s\n' ${verdict}"$seen"`,
  ];
  const script = sh`taskPath=$PATH; ${usePlainPath(account)}; ${defineFormat(account, marker)}; ${sh.all(steps)}`;
  const brief = supply.size !== undefined && options.validate === undefined;
  const { bytes, stderr } = await host.run(script, { stdin: supply.stdin, brief });
  const [stdout = '', report = ''] = decodeUtf8(bytes).split(verdict);
  if (/^\d+$/.test(report)) throw new ValidationFailed({ rc: Number(report), stdout, stderr });
  return { stat: [...parseStats(report, marker).values()][0], backup };
}

/** Under a folder's default access list the shell would make a file that others can open, whatever the umask. */
function makePrivateTemporary(suffix: string): Script {
  // Not every mktemp takes a suffix.
  const rename = sh`mv -f "$made" ${TEMPORARY}`;
  return sh`made=$(mktemp "$stem$$-XXXXXXXXXX") && ${suffix ? rename : sh`temporary=$made`}`;
}

/** Half a backup would pass for a whole one. */
function keepCopy({ path, stat }: RemoteFile, backup: Script): Script[] {
  const copy = sh`cp -p ${operand(path)} ${backup} || { rm -f ${backup}; false; }`;
  return stat?.context === undefined ? [copy] : [copy, keepLabel(stat.context, backup)];
}

/** The temporary file gets the label of what it replaces, or else the one that the policy has for its final name. */
function labelling({ fileSystem, stat, link, realPath }: RemoteFile, account: Account): Script[] {
  if (!fileSystem.selinux) return [];
  const old = link?.dangling ? undefined : stat?.context;
  return [old === undefined ? labelAsNew([TEMPORARY], [realPath], account) : keepLabel(old, TEMPORARY)];
}

/** A folder's default access list overrides the umask. */
function unlessModeIs(mode: number, commands: Script): Script {
  return sh`case \${seen#* } in ${`${(constants.S_IFREG | mode).toString(16)} `}*) ;; *) ${commands}; esac`;
}

function requireSize(size: number, path: string): Script {
  const complaint = `${path} was left as it was: its ${size} bytes did not all arrive`;
  return sh`case $seen in ${`${size} `}*) ;; *) printf '%s\n' ${word(complaint)} >&2; false; esac`;
}

export function mayWriteInPlace({ unsafe_writes, inPlace }: WriteOptions): boolean {
  return Boolean(unsafe_writes || inPlace);
}

function placing(account: Account, before: RemoteFile, options: WriteOptions, backUp: Script[]): Script[] {
  const target = operand(before.realPath);
  const replace = replacement(account, target, options);
  const check = options.overwrite ? [] : [requireUnchanged(account, before)];
  if (options.inPlace && before.stat?.kind === 'file')
    return [...check, ...backUp, sh`if [ -w ${target} ]; then cat ${TEMPORARY} >${target}; else ${replace}; fi`];
  return options.overwrite ? [...backUp, replace] : replaceIfUnchanged(account, before, backUp, replace);
}

function replacement(account: Account, target: Script, options: WriteOptions): Script {
  const rename = sh`${toolsOf(account).rename(TEMPORARY, target)} && temporary=`;
  if (!options.unsafe_writes) return rename;
  return sh`{ [ "$folder" != ${account.scratch} ] && ${rename}; } 2>/dev/null || cat ${TEMPORARY} >${target}`;
}

interface AttributeCommands {
  /** For the temporary file. */
  readonly early: Script[];
  /** They must wait until it is in place. */
  readonly late: Script[];
  /** For a new file that needs nothing but a mode which lets no one else write. The umask can give that, and spares a program. */
  readonly birthMode: number | undefined;
}

function attributeCommands(before: RemoteFile, wanted: WriteOptions): AttributeCommands {
  const { fileSystem } = before;
  const { account } = fileSystem;
  const old = before.stat?.kind === 'file' ? before.stat : undefined;
  const mode = modeWhenWritten(before, wanted);
  const gid = before.parent.setgid || before.link || account.tools === 'bsd' ? undefined : account.gid;
  // The mode that it is made with is not certain, so there is always a command to set it.
  const fresh: Present = { kind: 'file', mode: -1, uid: account.uid, gid };
  const keepsOwner = old && (old.uid !== fresh.uid || old.gid !== fresh.gid);
  const present = keepsOwner ? { ...fresh, uid: undefined, gid: undefined } : fresh;
  const adjustments = adjustmentsFor(present, { ...wanted, mode: formatMode(mode), attributes: undefined }, fileSystem);
  const [ownership, permissions] = [false, true].map((isMode) =>
    adjustments.filter(({ name }) => (name === 'mode') === isMode),
  );
  const early = [
    // Only root may give a file away; anyone else keeps what they can.
    keepsOwner &&
      sh`chown -h ${`${old.uid}:${old.gid}`} ${TEMPORARY} 2>/dev/null || chgrp -h ${old.gid} ${TEMPORARY} 2>/dev/null || :`,
    ...adjustCommands(ownership!, TEMPORARY, account),
    // The old access list comes with the old mode, which must not open the new content to more people even briefly.
    old && toolsOf(account).copyExtras(operand(before.realPath), TEMPORARY, (old.mode & ~mode & 0o7077) === 0),
    ...adjustCommands(permissions!, TEMPORARY, account),
  ];
  const target = operand(before.realPath);
  const inPlace =
    mayWriteInPlace(wanted) && old ? adjustmentsFor(old, { ...wanted, attributes: undefined }, fileSystem) : [];
  const flags = adjustmentsFor(fresh, { attributes: wanted.attributes }, fileSystem);
  return {
    early: early.filter((command) => typeof command === 'object'),
    late: adjustCommands([...inPlace, ...flags], target, account),
    birthMode: !old && ownership!.length === 0 && (mode & ~0o644) === 0 ? mode : undefined,
  };
}

export function checkValidator(validate: string): void {
  if (!validate.includes('%s')) throw new RunnerError('failed', `validate must contain %s: ${validate}`);
}

/** As in Ansible it is split into words and run without a shell. `$temporary` is the file. */
export async function validatorWords(host: Reader, validate: string): Promise<Script[]> {
  const words = await Promise.all(splitWords(validate).map((text) => host.expand(text)));
  return words.map((text) => {
    const parts = text.split(/(%[s%])/).map((part) => (part === '%s' ? TEMPORARY : word(part === '%%' ? '%' : part)));
    return sh.raw(parts.map((part) => part.text).join(''));
  });
}

/** A refusal prints `verdict` and the exit code. */
async function validation(host: Host, validate: string, verdict: string): Promise<Script> {
  return sh`(PATH=$taskPath; exec ${await validatorWords(host, validate)}) </dev/null || { printf %s ${verdict}$?; exit 0; }`;
}

const backups = new WeakMap<RemoteFile, string>();

/** The backup that a write makes. It is the same whenever it is asked for, so that an undo can know it beforehand. */
export function backupOf(before: RemoteFile, { backup }: WriteOptions): string | undefined {
  if (!backup || !before.exists || before.link?.dangling) return undefined;
  return remember(backups, before, () => backupName(before.path));
}

/** Named as Ansible names them, such as `app.conf.4711.2026-01-31@12:00:00~`. */
function backupName(path: string): string {
  const now = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const unique = randomBytes(3).readUIntBE(0, 3);
  return `${path}.${unique}.${now.toISOString().slice(0, 19).replace('T', '@')}~`;
}
