// The file of `runner plan --out`: JSON, of which all that could tell of a secret is sealed with the user's key.
import { hash, hkdfSync } from 'node:crypto';
import { dirname } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { makeLocalFolder } from '../../config/folders.ts';
import { READ_LIMITS, readBytes } from '../../config/read.ts';
import { replaceFile } from '../../config/replace.ts';
import type { HostSummary } from '../../engine/approval/summary.ts';
import { messageOf, RunnerError } from '../../errors/error.ts';
import { PLAN_FORMAT } from '../../files/saved-plan.ts';
import { Seal } from '../journal/sealing.ts';
import type { FileDigest } from './inputs.ts';
import { PRIVATE_OPTIONS, type SavedOptions } from './options.ts';

const VERSION = 1;

/** The digest is empty for what the command's own run has written. */
export type ProjectFile = readonly [path: string, digest: string, isTracked: boolean];

export interface SavedPlan {
  /** Random. It also seeds `order: shuffle`. */
  readonly salt: string;
  readonly playbooks: readonly string[];
  readonly options: SavedOptions;
  /** Where the plan was made. The paths in it are relative to this. */
  readonly folder: string;
  readonly files: readonly FileDigest[];
  readonly project: readonly ProjectFile[];
  /** The checkout's files, if some step is not known exactly. */
  readonly unread?: readonly FileDigest[] | undefined;
  /** The names of the variables that its steps have read. */
  readonly variables: readonly string[];
  readonly hosts: readonly HostSummary[];
}

/** What anyone can read. It is part of the seal's key, so it cannot be edited. */
interface Header extends Pick<SavedPlan, 'salt' | 'playbooks' | 'options'> {
  readonly format: string;
  readonly version: number;
  readonly created: string;
  readonly hosts: readonly string[];
  /** Tells another key from an edit. */
  readonly key: string;
}

export function writePlanFile(path: string, { salt, playbooks, options, ...rest }: SavedPlan, key: string): void {
  const optionsThat = (arePrivate: boolean): SavedOptions =>
    Object.fromEntries(Object.entries(options).filter(([name]) => PRIVATE_OPTIONS.includes(name) === arePrivate));
  const header: Header = {
    format: PLAN_FORMAT,
    version: VERSION,
    created: new Date().toISOString(),
    playbooks,
    options: optionsThat(false),
    hosts: rest.hosts.map(({ name }) => name),
    salt,
    key: keyId(key, salt),
  };
  const body = gzipSync(JSON.stringify({ ...rest, options: optionsThat(true) })).toString('base64');
  const sealed = new Seal(key, JSON.stringify(header)).close(body, 0);
  const text = JSON.stringify({ ...header, sealed, checksum: checksumOf(header, sealed) }, undefined, 2);
  try {
    makeLocalFolder(dirname(path));
    replaceFile(path, `${text}\n`, { flush: true });
  } catch (error) {
    throw new RunnerError('file-unwritable', `cannot write ${path}: ${messageOf(error)}`);
  }
}

/** `digest` names the plan, whatever has become of its line endings. */
export function readPlanFile(
  path: string,
  key: string,
): SavedPlan & { readonly digest: string; readonly created: string } {
  const { sealed, checksum, ...header } = parse(path);
  if (header.version > VERSION) {
    throw new RunnerError('newer-plan', `${path} was written by a newer release of runner`, {
      hint: 'Apply it with that release, or plan again with this one.',
    });
  }
  if (typeof sealed !== 'string' || checksum !== checksumOf(header, sealed)) throw damaged(path);
  if (header.key !== keyId(key, String(header.salt))) {
    throw new RunnerError('other-key', `${path} is sealed with another key`, {
      hint: 'Give "runner plan" and "runner apply" the same key, in RUNNER_JOURNAL_KEY or its file.',
    });
  }
  const body = new Seal(key, JSON.stringify(header)).open(sealed, 0);
  if (body === undefined) throw damaged(path);
  const rest = JSON.parse(gunzipSync(Buffer.from(body, 'base64')).toString()) as Omit<SavedPlan, 'salt' | 'playbooks'>;
  return { ...header, ...rest, options: { ...header.options, ...rest.options }, digest: checksum };
}

function parse(path: string): Header & { readonly sealed: unknown; readonly checksum: unknown } {
  const bytes = readBytes(path, READ_LIMITS.lookup);
  // The decoder drops a byte order mark. Windows PowerShell writes UTF-16.
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
  const isOurs = text.trim() === '' || text.includes(JSON.stringify(PLAN_FORMAT));
  try {
    const file = JSON.parse(text) as ReturnType<typeof parse> | null;
    if (file?.format === PLAN_FORMAT) return file;
  } catch {
    if (isOurs) throw damaged(path);
  }
  throw new RunnerError('not-a-plan', `${path} is not a saved plan`, {
    hint: 'Make one with "runner plan site.yml -i inventory --out FILE".',
  });
}

function damaged(path: string): RunnerError {
  return new RunnerError('damaged-plan', `${path} is damaged: it has been cut short or edited`, {
    hint: 'Copy it anew, or plan again.',
  });
}

function checksumOf(header: Header, sealed: string): string {
  return hash('sha256', JSON.stringify(header) + sealed);
}

function keyId(key: string, salt: string): string {
  return Buffer.from(hkdfSync('sha256', key, salt, PLAN_FORMAT, 8)).toString('hex');
}
