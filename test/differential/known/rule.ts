// How a deliberate difference from Ansible is described, and tests that several rules share.
import type { Answer } from '../answers.ts';
import type { Case } from '../case.ts';
import type { Difference } from '../compare.ts';

export interface Finding extends Difference {
  readonly case: Case;
  readonly answers: { readonly ansible: Answer; readonly runner: Answer };
}

/** A rule says what runner gives too, and not only when Ansible differs. Otherwise it would excuse any wrong answer there. */
export interface Rule {
  readonly reason: string;
  /** Patterns for the whole name of the module and of the aspect. */
  readonly modules: string;
  readonly aspects: string;
  readonly when: (finding: Finding) => unknown;
}

export const ANY = '.*';
export const FILE_FIELDS = 'uid|gid|owner|group|mode|state|size';
export const OUTPUT = '(stdout|stderr)(_lines(\\[\\])?)?';

export const isChecked = (finding: Finding): boolean => finding.case.keywords.check_mode === true;
export const isAdded = ({ ansible }: Finding): boolean => ansible === undefined;
export const isMissing = ({ runner }: Finding): boolean => runner === undefined;
export const hasSetup = ({ case: { setup = '' } }: Finding, state: RegExp): boolean => state.test(setup);

const failedWith = ({ result }: Answer, phrase: RegExp): boolean =>
  result.failed === true && phrase.test(String(result.msg));

export const theyFailed = ({ answers }: Finding, phrase = /(?:)/): boolean => failedWith(answers.ansible, phrase);
export const weFailed = ({ answers }: Finding, phrase = /(?:)/): boolean => failedWith(answers.runner, phrase);
export const bothFailed = (finding: Finding): boolean => theyFailed(finding) && weFailed(finding);

/** Whether the two sides are the same once `change` is made to the JSON of each. */
export function alikeAfter({ ansible, runner }: Finding, change: (text: string) => string): boolean {
  return change(JSON.stringify(ansible) ?? '') === change(JSON.stringify(runner) ?? '');
}

export function apartFrom(finding: Finding, pattern: RegExp): boolean {
  return alikeAfter(finding, (text) => text.replace(pattern, ''));
}

/** For the aspect `host`: a test of each path that differs, with what Ansible and runner have left there. */
export function everyPath(
  { aspect, ansible, runner }: Finding,
  holds: (path: string, theirs: string | undefined, ours: string | undefined) => unknown,
): boolean {
  const [theirs, ours] = [ansible, runner] as [Record<string, string>, Record<string, string>];
  return (
    aspect === 'host' && Object.keys({ ...theirs, ...ours }).every((path) => holds(path, theirs[path], ours[path]))
  );
}

/** Whether runner has left each path that differs as the case's setup made it, as far as its time tells. */
export function weLeftAlone(finding: Finding): boolean {
  return everyPath(finding, (_path, _theirs, ours) => !/^file \S+ \S+ \d+ new /.test(ours ?? ''));
}

/** The text of a file, from its description. */
export function textOf(description = ''): string {
  return JSON.parse(/^file \S+ \S+ \d+ \S+ (".*")$/s.exec(description)?.[1] ?? '""') as string;
}

/** A file's mode, owner and number of links, from its description. */
export function attributesOf(description = ''): string {
  return description.split(' ', 4).join(' ');
}
