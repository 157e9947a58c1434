// How a change is taken back. Inverses are shell code, so that a host can undo a run with no controller.
import { sh, type Script } from '../host/script.ts';

/**
 * Shell code that the host keeps, and runs by itself. Its scripts run as the user who made the change, without the
 * task's `environment`, in a private folder of their own. `$shared` is a folder that all inverses of the run share,
 * and `$most_kb` is the most that may be kept. In a check `$checking` is set, and newer changes are still in place.
 * Two files then say what will have been undone: `$planned` lists the subjects, which `obstacles` should not count and
 * to which it may add paths, and `$expected` has the input that each `restore` would have got, with the subject as a
 * further first field.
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
  /**
   * Reads lines of `name<TAB>before<TAB>after`, where `-` means absent. Without `state` it simply runs once. A name
   * counts as restored only if `state` then prints its old value.
   */
  readonly restore?: Script | undefined;
  /**
   * Runs when all else is restored, in the order of the run. The same script runs only once. If it stands alone, it is
   * recorded only once the run has changed something else on the host. With `state` and no `restore`, it finds the
   * states in the files `before`, `after` and `now`. `$all_left` is set if the undo has had to leave everything.
   */
  readonly afterwards?: Script | undefined;
  /**
   * Changes nothing, and prints what `afterwards` will do to the subject: a verb such as `restart`, `verb<TAB>reason`
   * if that must be left, or nothing. `afterwards` then prints the same of what it did. Without `preview`, the verb is
   * `refresh`.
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

/**
 * How a change is taken back. Operations of one kind that have the very same list as their `undo` are recorded as one.
 */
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
