// What a host says of the entries of a run, and what that comes to for each thing that the run changed.
import { posix } from 'node:path';
import { resourceNamed } from '../operations/operation.ts';
import { groupBy } from '../values/group-by.ts';

export interface Finding {
  readonly host: string;
  readonly subject: string;
  /** Stands for a subject that is secret. */
  readonly label: string | undefined;
  /** `run` is a module's own undo, and `afterwards` what follows all else, such as a restart. */
  readonly action: 'restore' | 'remove' | 'run' | 'afterwards';
  /** `ready` is from a check, and `same` was as before already. `holds` names a file that the next finding's turn must find removed, or with `restore` undone. What `stays` is past any retry. */
  readonly outcome: 'ready' | 'done' | 'same' | 'left' | 'failed' | 'holds' | 'stays';
  /** Why it is left or has failed, or would be if a `holds` stays; the verb of an `afterwards`; or `attributes` if only those are `ready`. */
  readonly detail: string;
}

const FIELDS = 6;

/** They come newest first. */
export function readFindings(output: string): Finding[] {
  const fields = output.split('\0');
  return Array.from({ length: Math.floor(fields.length / FIELDS) }, (_, index) => {
    const [host, subject, label, action, outcome, detail] = fields.slice(index * FIELDS, (index + 1) * FIELDS);
    return { host, subject, label: label || undefined, action, outcome, detail } as Finding;
  });
}

export function isObstacle({ outcome }: Finding): boolean {
  return outcome === 'left' || outcome === 'failed';
}

export function isRemainder({ outcome }: Finding): boolean {
  return outcome === 'stays';
}

/** It has been undone, or will be. */
export function isUndone(finding: Finding): boolean {
  return !isObstacle(finding) && !isRemainder(finding);
}

/** One finding for each subject of one machine, without those that were as before. */
export function summarise(findings: readonly Finding[]): Finding[] {
  const entries = withFoldersJudged(findings);
  let runs = 0;
  const keyOf = ({ action, subject }: Finding): string =>
    `${action === 'run' ? runs++ : action === 'afterwards'} ${subject}`;
  return Array.from(groupBy(entries, keyOf).values(), ofSubject).filter(({ outcome }) => outcome !== 'same');
}

/** The oldest entry says what the subject goes back to, and those that are still open whether it can. */
function ofSubject(newestFirst: readonly Finding[]): Finding {
  const oldest = newestFirst.at(-1)!;
  const isSettled = ({ outcome }: Finding): boolean => outcome === 'done' || outcome === 'same';
  if (oldest.outcome === 'ready' && oldest.action !== 'afterwards') return oldest;
  const open = newestFirst.find(isObstacle) ?? newestFirst.find((one) => !isSettled(one));
  // A check cannot see past a newer entry, so `same` is then no news.
  if (open && (open.outcome === 'ready' || !isSettled(oldest) || oldest.action === 'afterwards'))
    return { ...open, action: oldest.action };
  return { ...oldest, outcome: newestFirst.some(({ outcome }) => outcome === 'done') ? 'done' : 'same' };
}

/** A check looks at the host as it is. This works out what newer entries will have done by each one's turn. */
function withFoldersJudged(findings: readonly Finding[]): Finding[] {
  const planned = new Map<string, Finding['action'] | 'left'>();
  const judged: Finding[] = [];
  let members: Finding[] = [];
  const isInRestoredTree = (path: string): boolean =>
    path.startsWith('/') && path !== '/' && (planned.get(path) === 'restore' || isInRestoredTree(posix.dirname(path)));
  for (const finding of findings) {
    if (finding.action === 'afterwards') {
      judged.push(finding);
      continue;
    }
    if (finding.outcome === 'holds') {
      members.push(finding);
      continue;
    }
    const { subject } = finding;
    let one = finding;
    if (planned.has(subject) && planned.get(subject) !== 'left') one = { ...one, outcome: 'ready', detail: '' };
    else if (planned.has(subject) && one.detail === 'attributes') one = { ...one, outcome: 'left' };
    else if (isObstacle(one) && isInRestoredTree(subject)) one = { ...one, outcome: 'ready', detail: '' };
    else if (members.some(({ detail, action }) => ![action, 'remove'].includes(planned.get(detail) ?? '')))
      one = { ...one, outcome: 'left', detail: one.detail || 'it holds other data' };
    members = [];
    // The host has already allowed for attributes in what it says of older entries.
    if (one.outcome === 'ready' && one.detail !== 'attributes') planned.set(subject, one.action);
    else if (isObstacle(one)) planned.set(subject, 'left');
    judged.push(one);
  }
  return judged;
}

const VERBS = {
  restore: ['restore', 'restored'],
  remove: ['remove', 'removed'],
  run: ['undo', 'undid'],
} as const;

export function describeFinding(finding: Finding): string {
  const { subject, label, action, outcome, detail } = finding;
  // What a program says of a secret subject may well spell it.
  const why = label && outcome === 'failed' ? 'it failed' : detail.trim();
  if (!isUndone(finding)) return `${label ?? subject}: ${why || 'it failed'}`;
  if (action === 'afterwards')
    return `then ${outcome === 'ready' ? detail : detail.replace(/e?$/, 'ed')} ${label ?? subject}`;
  return `${VERBS[action][outcome === 'ready' ? 0 : 1]} ${label ?? subject}`;
}

/** For the history, which keeps no secret name. */
export function resourcesUndone(findings: readonly Finding[]): string[] {
  return findings.flatMap(({ subject, label, outcome }) =>
    outcome === 'done' && !label ? [resourceNamed(subject)] : [],
  );
}
