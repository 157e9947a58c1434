// How a change is taken back. Inverses are shell code, so that a host can undo a run with no controller.
import { sh, type Script } from '../host/script.ts';

/**
 * Its scripts run on the host as the user who made the change, with a plain environment, in a private folder of their
 * own. `$shared` is a folder that all inverses of the run share.
 */
export interface ScriptedInverse {
  /** What undo calls it, such as `package`. The names from `state` are added to it. */
  readonly subject: string;
  /**
   * Prints a line of `name<TAB>value` for each thing that the change may alter. It runs before and after the change, and
   * its output is kept in the files `before` and `after`. Undo restores the names whose value is still the one from after.
   */
  readonly state?: Script | undefined;
  /** The names are paths and the values `mode uid gid`, so a check knows what older changes will find. */
  readonly attributesOnly?: boolean | undefined;
  /** Runs before the change, to save what `restore` needs. */
  readonly keep?: Script | undefined;
  /** Runs each time that `after` has been written, to note what else the change has left. It may correct that file. */
  readonly note?: Script | undefined;
  /**
   * Gets the input of `restore`, changes nothing, and prints `name<TAB>reason` for each name that must be left. A third
   * field names a file that is in the way, which `--check` disregards if the undo will have put it back by then.
   */
  readonly obstacles?: Script | undefined;
  /** Reads lines of `name<TAB>before<TAB>after`, where `-` means absent. Without `state` it simply runs once. */
  readonly restore?: Script | undefined;
  /** Runs when all else is restored, in the order of the run. The same script runs only once. */
  readonly afterwards?: Script | undefined;
  /**
   * Changes nothing, and prints what `afterwards` will do to the subject: a verb such as `restart`, `verb<TAB>reason` if
   * that must be left, or nothing. `afterwards` then prints the same of what it did.
   */
  readonly preview?: Script | undefined;
  /**
   * Changes nothing, and prints `subject<TAB>reason` for each thing that no undo will take back. It runs last, in a check
   * too. The file `undone` exists once all names are restored.
   */
  readonly remains?: Script | undefined;
}

/** For a program that changes files. The host looks at them before and after, and saves those that are there. */
export interface MembersInverse {
  /** An absolute path. It counts as a member itself, and so do the folders above each member. */
  readonly subject: string;
  /** All that the change may make, replace or remove, relative to the subject. */
  readonly members: readonly string[];
  /** Only modes and owners change, so nothing is saved. */
  readonly attributesOnly?: boolean | undefined;
  /** The subject is new and only serves the run. Once it has gone, nothing in it is brought back. */
  readonly temporary?: boolean | undefined;
}

export interface Irreversible {
  readonly subject: string;
  /** Why it cannot be undone. */
  readonly irreversible: string;
}

/** What a file operation leaves is known beforehand, so recording it costs no round trip. */
export type FileInverse = { readonly subject: string } & (
  | {
      readonly file: 'replace';
      /** The uid and gid of what is there. */
      readonly owner: readonly [number, number] | undefined;
      readonly size: number;
      /** The old file has other names, and is not written in place. */
      readonly isLinked?: boolean | undefined;
      readonly leaves: Leftover;
    }
  | { readonly file: 'folder' }
  | {
      readonly file: 'attributes';
      readonly kind: 'file' | 'directory' | 'link';
      readonly before: Permissions;
      /** Only those that change. */
      readonly after: { readonly [Name in keyof Permissions]?: number | 'unknown' | undefined };
    }
);

export interface Permissions {
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
}

export type Leftover =
  | { readonly kind: 'absent' }
  | { readonly kind: 'link' | 'hard'; readonly target: string }
  | ({ readonly kind: 'file'; readonly checksum: string | undefined } & Partial<Permissions>)
  /** A copy of what the inverse before this one keeps. */
  | { readonly kind: 'copy' };

export type Inverse = ScriptedInverse | MembersInverse | Irreversible;

/** @internal */
export type AnyInverse = Inverse | FileInverse;

/** @internal Nobody can tell whether a module's own command still fits, so it runs only after a change that was completed. */
export function inversesFrom(subject: string, undo: Script | readonly Inverse[]): readonly Inverse[] {
  if (!('text' in undo)) return undo;
  const isApplied = sh`[ -e applied ] || { echo 'the change failed or was cut off, so it is not known what it did' >&2; exit 1; }`;
  return [{ subject, restore: sh.all([isApplied, undo]) }];
}

/** @internal */
export function noInverse(subject: string): Inverse[] {
  return [{ subject, irreversible: 'it has no inverse' }];
}
