// Owner, group, mode, SELinux context and file system attributes: what differs, and the commands that settle it.
import { sh, type Script, type Word } from '../script.ts';
import type { FileSystemInfo } from './inspect.ts';
import { formatMode, resolveMode } from './mode.ts';
import type { Aspect, FileStat } from './stat.ts';
import { toolsOf } from './tools.ts';

export interface Attributes {
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  readonly mode?: string | undefined;
  readonly seuser?: string | undefined;
  readonly serole?: string | undefined;
  readonly setype?: string | undefined;
  readonly selevel?: string | undefined;
  /** As `chattr` takes them, such as `+i`. */
  readonly attributes?: string | undefined;
  /** In seconds since 1970. */
  readonly atime?: number | 'now' | undefined;
  readonly mtime?: number | 'now' | undefined;
}

/** What a file has now. For one that is yet to be made, what is not known is left out. */
export type Present = Pick<FileStat, 'kind' | 'mode'> & Partial<FileStat> & { readonly flags?: string | undefined };

export interface Adjustment {
  readonly name: 'secontext' | 'owner' | 'group' | 'mode' | 'atime' | 'mtime' | 'attributes';
  readonly before: string | number | readonly string[] | undefined;
  readonly after: string | number | readonly string[];
}

/** What `wanted` would change, in the order in which it has to be done. */
export function adjustmentsFor(present: Present, wanted: Attributes, fileSystem: FileSystemInfo): Adjustment[] {
  const owners = ownersFor(present, wanted, fileSystem);
  const mode = modeFor(present, wanted, fileSystem, owners.length > 0);
  const times = (['atime', 'mtime'] as const).map((name) => {
    const [before, after] = [sure(present, name), wanted[name]];
    return after === undefined || after === before || present.kind === 'link' ? undefined : { name, before, after };
  });
  const all = [
    fileSystem.selinux ? contextFor(present, wanted, fileSystem) : undefined,
    ...owners,
    mode,
    ...times,
    flagsFor(present, wanted.attributes),
  ];
  return all.filter((adjustment) => adjustment !== undefined);
}

/** The mode that it ends with. As in Ansible, a symbolic one starts from what a change of owner has left. */
export function modeAfter(present: Present, wanted: Attributes, fileSystem: FileSystemInfo): number {
  const mode = ownersFor(present, wanted, fileSystem).length > 0 ? modeAfterChown(present) : present.mode;
  if (wanted.mode === undefined) return mode;
  return resolveMode(wanted.mode, { mode, isFolder: present.kind === 'directory', umask: fileSystem.account.umask });
}

/** A change of owner or group takes a file's setuid bit, and its setgid bit if the group may run it. */
export function modeAfterChown({ kind, mode }: Present): number {
  return kind === 'directory' ? mode : mode & ~(mode & 0o010 ? 0o6000 : 0o4000);
}

function ownersFor(present: Present, { owner, group }: Attributes, { ids }: FileSystemInfo): Adjustment[] {
  return [
    numberFor('owner', owner, sure(present, 'uid'), sure(present, 'owner'), ids),
    numberFor('group', group, sure(present, 'gid'), sure(present, 'group'), ids),
  ].filter((adjustment) => adjustment !== undefined);
}

/** What a plan only guesses is taken to differ from anything, so that it is set and known from then on. */
function sure<Key extends keyof FileStat & Aspect>(present: Present, key: Key): Present[Key] | undefined {
  return present.unknown?.[key] ? undefined : present[key];
}

function numberFor(
  name: 'owner' | 'group',
  wanted: string | undefined,
  number: number | undefined,
  named: string | undefined,
  known: FileSystemInfo['ids'],
): Adjustment | undefined {
  if (wanted === undefined) return undefined;
  const after = /^\d+$/.test(wanted)
    ? Number(wanted)
    : (known[`${name === 'owner' ? 'user' : 'group'} ${wanted}`] ?? wanted);
  return after === number || (wanted === named && (number === undefined || after === wanted))
    ? undefined
    : { name, before: number ?? named, after };
}

function modeFor(
  present: Present,
  wanted: Attributes,
  fileSystem: FileSystemInfo,
  chowned: boolean,
): Adjustment | undefined {
  if (wanted.mode === undefined) return undefined;
  const mode = modeAfter(present, wanted, fileSystem);
  // A change of owner clears the setuid and setgid bits.
  if (present.kind === 'link' || (mode === sure(present, 'mode') && !(chowned && mode & 0o6000))) return undefined;
  return { name: 'mode', before: formatMode(present.mode), after: formatMode(mode) };
}

function partsOf(context: string | undefined): string[] {
  const [user = '', role = '', type = '', ...level] = context?.split(':') ?? [];
  return [user, role, type, level.join(':')];
}

function contextFor(
  present: Present,
  { seuser, serole, setype, selevel }: Attributes,
  { labels }: FileSystemInfo,
): Adjustment | undefined {
  if (labels?.isFixed) return undefined;
  const wanted = [seuser, serole, setype, selevel].map((part, index) =>
    part === '_default' && labels ? partsOf(labels.policy)[index] || undefined : part,
  );
  const isNew = sure(present, 'inode') === undefined;
  if (wanted.every((part) => part === undefined) || (present.context === undefined && !isNew)) return undefined;
  const before = partsOf(present.context);
  const after = before.map((part, index) => wanted[index] ?? part);
  return after.every((part, index) => part === before[index]) ? undefined : { name: 'secontext', before, after };
}

/** The file system sets these itself. */
const INHERENT_FLAGS = /[eEhINV]/g;

function flagsFor({ flags = '' }: Present, wanted: string | undefined): Adjustment | undefined {
  if (wanted === undefined) return undefined;
  const operator = /^[-+=]/.exec(wanted)?.[0] ?? '=';
  const letters = wanted.replace(/^[-+=]/, '');
  const holds = (all: string, some: string): boolean => some.split('').every((letter) => all.includes(letter));
  const settled =
    operator === '-'
      ? !letters.split('').some((letter) => flags.includes(letter))
      : holds(flags, letters) && (operator === '+' || holds(letters, flags.replace(INHERENT_FLAGS, '')));
  return settled ? undefined : { name: 'attributes', before: flags, after: operator + letters };
}

/** Commands that make the same adjustments to each of `files`. */
export function adjustCommands(
  adjustments: readonly Adjustment[],
  files: Word,
  account: FileSystemInfo['account'],
): Script[] {
  const after = Object.fromEntries(adjustments.map((adjustment) => [adjustment.name, adjustment.after]));
  const { secontext, owner, group, mode, attributes } = after;
  const commands: Script[] = [];
  if (typeof secontext === 'object') {
    const options = secontext.flatMap((part, index) => (part ? [`-${'urtl'[index]}`, part] : []));
    const refusal = sh`{ echo 'this module does not take the SELinux label _default: name the label' >&2; false; }`;
    const relabel = secontext.includes('_default') ? refusal : sh`chcon -h ${options} ${files}`;
    commands.push(relabel);
  }
  if (typeof owner === 'string') commands.push(requireAccount('chown', 'user', owner, files));
  if (typeof group === 'string') commands.push(requireAccount('chgrp', 'group', group, files));
  if (typeof owner === 'number' || typeof group === 'number') {
    const ids = `${typeof owner === 'number' ? owner : ''}${typeof group === 'number' ? `:${group}` : ''}`;
    const phrase = typeof owner === 'number' ? 'chown failed' : 'chgrp failed';
    commands.push(sh`chown -h ${ids} ${files} || { echo ${phrase} >&2; false; }`);
  }
  // With fewer than five digits, GNU's chmod keeps a folder's setgid bit.
  if (typeof mode === 'string') commands.push(sh`chmod ${mode.padStart(5, '0')} ${files}`);
  // Whoever may write a file may set both of its times to the present, but only its owner may set one of them.
  const isTouch = after.atime === 'now' && after.mtime === 'now';
  if (isTouch) commands.push(sh`touch -ch ${files}`);
  for (const which of isTouch ? [] : (['a', 'm'] as const)) {
    const time = after[`${which}time`];
    if (time === 'now') commands.push(sh`touch -ch ${`-${which}`} ${files}`);
    if (typeof time === 'number') commands.push(toolsOf(account).setTime(which, time, sh`${files}`));
  }
  if (typeof attributes === 'string') commands.push(sh`chattr ${attributes} ${files}`);
  return commands;
}

/** For a name that has no known number: it was not looked up, or an earlier change of the same plan is to create it. */
function requireAccount(program: string, kind: string, name: string, files: Word): Script {
  const refusal = sh`{ printf '%s\n' ${`${program} failed: failed to look up ${kind} ${name}`} >&2; false; }`;
  // chown would read these as something other than a name.
  if (name === '' || /^[-+]|:/.test(name)) return refusal;
  const explain = sh`case $said in *nvalid*|*nknown*|*llegal*) ${refusal};; *) printf '%s\n' "$said" ${`${program} failed`} >&2; false; esac`;
  return sh`said=$(LC_ALL=C ${program} -h ${name} ${files} 2>&1) || ${explain}`;
}
