// File modes, octal and symbolic.
import { RunnerError } from '../../errors/error.ts';

const SHIFTS: Readonly<Record<string, number>> = { u: 6, g: 3, o: 0 };
const SPECIAL_BITS: Readonly<Record<string, number>> = { u: 0o4000, g: 0o2000, o: 0o1000 };
const CLAUSE = /^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$/;

/** What a symbolic mode is relative to. */
interface Subject {
  readonly mode: number;
  readonly isFolder: boolean;
  readonly umask: number;
}

/** @internal */
export function formatMode(mode: number): string {
  return `0${mode.toString(8).padStart(3, '0')}`;
}

/** The permission bits that `wanted` gives to a file that has `subject.mode` now. */
export function resolveMode(wanted: string, subject: Subject): number {
  const octal = /^\s*(?:0o)?([0-7]+)\s*$/i.exec(wanted)?.[1];
  if (octal === undefined) {
    return wanted
      .split(',')
      .reduce((mode, clause) => applyClause(clause, { ...subject, mode }) ?? refuse(wanted), subject.mode);
  }
  return parseInt(octal, 8) <= 0o7777 ? parseInt(octal, 8) : refuse(wanted);
}

function applyClause(clause: string, subject: Subject): number | undefined {
  if (clause === '') return subject.mode;
  const [, who, actions] = CLAUSE.exec(clause) ?? [];
  if (who === undefined || actions === undefined) return undefined;
  const classes = who === '' || who.includes('a') ? ['u', 'g', 'o'] : who.split('');
  let { mode } = subject;
  for (const [, operator, letters = ''] of actions.matchAll(/([-+=])([^-+=]*)/g)) {
    for (const name of classes) {
      const bits = bitsFor(name, letters, { ...subject, mode, umask: who === '' ? subject.umask : 0 });
      if (operator === '=') mode &= ~((0o7 << SHIFTS[name]!) | SPECIAL_BITS[name]!);
      mode = operator === '-' ? mode & ~bits : mode | bits;
    }
  }
  return mode;
}

function bitsFor(name: string, letters: string, { mode, isFolder, umask }: Subject): number {
  const shift = SHIFTS[name]!;
  const plain: Record<string, number> = { r: 4, w: 2, x: 1 };
  let bits = 0;
  for (const letter of letters) {
    if (letter in plain) bits |= (plain[letter]! << shift) & ~umask;
    else if (letter in SHIFTS) bits |= ((mode >> SHIFTS[letter]!) & 0o7) << shift;
    else if (letter === 'X') bits |= isFolder || mode & 0o111 ? 1 << shift : 0;
    else if ((letter === 't') === (name === 'o')) bits |= SPECIAL_BITS[name]!;
  }
  return bits;
}

function refuse(wanted: string): never {
  throw new RunnerError('bad-mode', `mode must be in octal or symbolic form, not "${wanted}"`, {
    hint: 'Write it like "0644" or "u=rw,g=r,o=".',
  });
}
