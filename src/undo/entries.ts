// Turns inverses into the shell code that records them. `shell/entries.sh` reads what that writes.
import { word } from '../host/files/names.ts';
import { sh, type Script } from '../host/script.ts';
import type { FileInverse, Leftover, MembersInverse, ScriptedInverse } from '../operations/inverse.ts';

export type Recordable = (FileInverse | MembersInverse | ScriptedInverse) & {
  /** The temporary file or folder that the subject is in. The entry holds only while that exists. */
  readonly within?: string | undefined;
};

/** The inverses of one change, or of several that are made together. */
export interface EntryFile {
  /** The number of the first. Numbers count up through a run. */
  readonly first: number;
  readonly inverses: readonly Recordable[];
  readonly host: string;
  /** Shown in place of the subjects, if those are secret. */
  readonly label: string | undefined;
}

const SCRIPTS = ['state', 'keep', 'note', 'obstacles', 'restore', 'afterwards', 'preview', 'remains'] as const;

export function fileName({ first }: EntryFile): string {
  return `${first}.entry`;
}

/** Saves what the inverses need and then writes their file, or else leaves nothing and fails. */
export function recordCode(file: EntryFile, roomKb: number): Script {
  const { first, inverses, host, label = '' } = file;
  const entries = inverses
    .map(
      (inverse, index) =>
        sh`${inverse.within !== undefined && sh`has_gone ${first + index} ${word(inverse.within)} || `}${entryOf(inverse, first + index)}`
          .text,
    )
    .reverse();
  const text = [sh`for_host ${host} ${label}`.text, ...entries, '# end'].join('\n');
  const numbersOf = (test: (inverse: Recordable) => unknown): number[] =>
    inverses.flatMap((inverse, index) => (test(inverse) ? [first + index] : []));
  const folders = numbersOf((inverse) => !('file' in inverse));
  const keeping = numbersOf((inverse) => 'keep' in inverse && inverse.keep);
  const steps = [
    sh`begin`,
    ...(roomKb > 0 ? [sh`make_room ${roomKb}`] : []),
    ...(folders.length > 0 ? [sh`(cd "$run" && exec mkdir ${folders})`] : []),
    ...inverses.map((inverse, index) => savingOf(inverse, first + index)),
    ...(keeping.length > 0 ? [sh`count_kept ${keeping}`] : []),
    put(text, sh`"$run"/${fileName(file)}`),
  ];
  // A chain of thousands of `&&` would exhaust the shell's stack.
  const lines = sh.raw(steps.map((step) => `${step.text} || return`).join('\n'));
  return sh`record() { ${lines}; }; record || { abandon ${fileName(file)} ${first} ${first + inverses.length - 1}; false; }`;
}

/** Notes what the change has left where that could not be known beforehand. It sees the change's exit code as `$1`. */
export function sealCode({ first, inverses }: EntryFile): Script | undefined {
  const steps = inverses.flatMap((inverse, index) => {
    if (!('file' in inverse)) return 'members' in inverse || inverse.state ? [sh`seal ${first + index}`] : [];
    const isUnknown = inverse.file === 'replace' && inverse.leaves.kind === 'file' && !inverse.leaves.checksum;
    return isUnknown ? [sh`[ "$1" != 0 ] || seal_content ${first + index} ${word(inverse.subject)}`] : [];
  });
  return steps.length > 0 ? sh.raw(steps.map(({ text }) => text).join('\n')) : undefined;
}

/** Only `cat` says why a write failed, as on a full disk. */
function put(text: string, path: Script): Script {
  return sh`{ text=${word(text)}; printf '%s\n' "$text" 2>/dev/null >${path} || { printf '%s\n' "$text" | cat >${path}; false; }; }`;
}

function savingOf(inverse: Recordable, number: number): Script {
  if ('file' in inverse) {
    const path = word(inverse.subject);
    if (inverse.file === 'replace') return sh`keep ${number} ${path} ${inverse.isLinked && 'link'}`;
    return sh`${inverse.file === 'folder' ? 'expect_absent' : 'locate'} ${number} ${path}`;
  }
  if ('members' in inverse) {
    const names = put([inverse.subject, ...inverse.members].join('\n'), sh`"$run"/${number}/names`);
    const keep = sh`with_members keep_members ${number} ${inverse.attributesOnly && 'attributes'}`;
    return sh.all([sh`need awk find xargs`, names, keep]);
  }
  const scripts = SCRIPTS.flatMap((name) =>
    inverse[name] ? [put(inverse[name].text, sh`"$run"/${number}/${name}`)] : [],
  );
  return sh.all([sh`need ${programsOf(inverse)}`, ...scripts, sh`observe ${number}`]);
}

/** Of the programs that small images leave out, those that it takes to undo it. States are compared with awk. */
function programsOf(inverse: ScriptedInverse): string[] {
  const code = SCRIPTS.map((name) => inverse[name]?.text).join('\n');
  return [
    ...new Set([
      ...(inverse.state ? ['awk'] : []),
      ...(code.match(/(?<=^|[\s(|;])(awk|find|xargs)(?= [-"'/$])/g) ?? []),
    ]),
  ];
}

function entryOf(inverse: Recordable, number: number): Script {
  const subject = word(inverse.subject);
  if ('members' in inverse) return sh`members ${number} ${subject}`;
  if (!('file' in inverse)) return sh`scripted ${number} ${subject} ${inverse.attributesOnly && 'attributes'}`;
  switch (inverse.file) {
    case 'folder':
      return sh`folder ${number} ${subject}`;
    case 'replace':
      return sh`replace ${number} ${subject} ${inverse.owner?.join(' ') ?? '*'} ${leftover(inverse.leaves, number)}`;
    case 'attributes': {
      const { kind, before, after } = inverse;
      const pattern = (value: number | 'unknown' | undefined, base = 10): string =>
        value === undefined ? '-' : value === 'unknown' ? '*' : value.toString(base);
      const left = [pattern(after.mode, 8), pattern(after.uid), pattern(after.gid)];
      return sh`attributes ${number} ${subject} ${kind} ${[before.mode.toString(8), before.uid, before.gid]} ${left}`;
    }
  }
}

/** The kernel may drop a setuid or setgid bit, but none of the permissions. */
function modePattern(mode: number | undefined): string {
  if (mode === undefined) return '*';
  return mode & 0o6000 ? `*${(mode & 0o777).toString(8)}` : mode.toString(8);
}

function leftover(leaves: Leftover, number: number): Script {
  switch (leaves.kind) {
    case 'absent':
      return sh`absent`;
    case 'copy':
      return sh`copy ${number - 1}`;
    case 'link':
    case 'hard':
      return sh`${leaves.kind} ${word(leaves.target)}`;
    case 'file': {
      const { mode, uid, gid, checksum } = leaves;
      const start = `file ${modePattern(mode)} ${uid ?? '*'} ${gid ?? '*'} `;
      return checksum ? sh`${start + checksum}` : sh`${start}"$(cat "$run"/${number}.sum 2>/dev/null || echo none)"`;
    }
  }
}
