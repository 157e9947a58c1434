// `state: planned`: from the file and the cluster's answer to the nodes that are pending.
import { fail, type Change, type Fields, type Plan } from 'playbook-runner';
import type { Settings } from './arguments.ts';
import { hasFailed, outputOf, type Answer, type QueryFailure } from './kubectl.ts';
import { formatList, type NodeList } from './list-format.ts';
import { isCordoned, namesOf, NO_VERSION, pendingRows, reasonFor, requireOneStep, sortedByName } from './rows.ts';
import type { Row } from './rows.ts';
import type { StateFile } from './state-file.ts';
import { compareVersions, type Version } from './versions.ts';

export interface Finding {
  readonly source: 'cluster' | 'file' | 'rebuilt' | 'manual' | 'fallback';
  readonly pending: readonly Row[];
  /** Every node that is known, pending or not. */
  readonly known: readonly Row[];
  readonly changes: readonly Change[];
}

interface Situation extends Settings {
  readonly file: StateFile;
  readonly warn: (message: string) => void;
}

export function planUpgrade(situation: Situation, answer: Answer): Plan {
  const finding = find(situation, answer);
  const cordoned = namesOf(finding.known.filter(isCordoned));
  if (cordoned.length > 0) situation.warn(`These nodes were cordoned before the upgrade: ${cordoned.join(', ')}`);
  return { changes: finding.changes, result: { ...describe(finding, situation.target), verified: !hasFailed(answer) } };
}

export function describe({ source, pending, known }: Omit<Finding, 'changes'>, target: Version): Fields {
  const names = new Set(namesOf(pending));
  const fieldsOf = (row: Row): Fields => ({
    version: row.version,
    status: row.status,
    pending: names.has(row.name),
    reason: names.has(row.name) ? (source === 'manual' ? 'manual' : reasonFor(row, target)) : null,
    was_cordoned: isCordoned(row),
  });
  const nodes = new Map([...known, ...pending].map((row) => [row.name, fieldsOf(row)]));
  return { pending: [...names], nodes, source };
}

/** Fails if the list is that of another upgrade, which has not finished. */
export function isLeftOver(list: NodeList, target: Version, path: string): boolean {
  if (!list.target || compareVersions(list.target, target) === 0) return false;
  const names = namesOf(pendingRows(list.rows, list.target));
  if (names.length === 0) return true;
  return fail(
    `${path} belongs to an upgrade to ${list.target.text}, not ${target.text}, with nodes pending: ${names.join(', ')}. ` +
      'Finish that one, or start again with "force", which the role kube_upgrade calls kube_upgrade_force',
  );
}

function find(situation: Situation, answer: Answer): Finding {
  const { file, chosen, force, target, warn } = situation;
  const list = chosen.length > 0 || force ? undefined : file.list();
  if (list?.damage) warn(`${file.path} is damaged (${list.damage}), so the list is made again from the cluster`);
  else if (list && !isLeftOver(list, target, file.path)) return resume(situation, list.rows, answer);
  if (hasFailed(answer)) return fallBack(situation, answer);
  if (chosen.length > 0) return takeChosen(situation, answer);
  return list?.damage ? rebuild(situation, list.rows, answer) : start(situation, answer);
}

function takeChosen({ chosen, target, file }: Situation, live: readonly Row[]): Finding {
  const byName = new Map(live.map((row) => [row.name, row]));
  const unknown = chosen.filter((name) => !byName.has(name));
  if (unknown.length > 0) fail(`upgrade_nodes names nodes that the cluster does not have: ${unknown.join(', ')}`);
  const pending = chosen.flatMap((name) => byName.get(name) ?? []);
  requireOneStep(pending, target);
  return { source: 'manual', pending, known: live, changes: file.remove() };
}

function start({ target, file }: Situation, live: readonly Row[]): Finding {
  requireOneStep(live, target);
  const pending = pendingRows(live, target);
  const changes = pending.length > 0 ? file.write(formatList(pending, target)) : file.remove();
  return { source: 'cluster', pending, known: live, changes };
}

function rebuild({ target, file }: Situation, saved: readonly Row[], live: readonly Row[]): Finding {
  const known = overlay(live, saved);
  requireOneStep([...live, ...known], target);
  const pending = pendingRows(known, target);
  return { source: 'rebuilt', pending, known, changes: file.write(formatList(pending, target)) };
}

/** The file's row wins over what its node reports now: a node can report the new version before its upgrade is complete. */
function resume({ target, file, warn }: Situation, saved: readonly Row[], answer: Answer): Finding {
  const listed = pendingRows(saved, target);
  if (hasFailed(answer)) {
    requireOneStep(saved, target);
    warn(`Going on with ${file.path} alone, as the cluster did not answer: ${answer.problem}`);
    return { source: 'file', pending: listed, known: saved, changes: [] };
  }
  const known = overlay(answer, saved);
  requireOneStep([...answer, ...known], target);
  const [savedNames, liveNames] = [new Set(namesOf(saved)), new Set(namesOf(answer))];
  const isBehind = (row: Row): boolean => ['version', 'unfinished'].includes(reasonFor(row, target) ?? '');
  const added = answer.filter((row) => !savedNames.has(row.name) && isBehind(row));
  const gone = [...savedNames].filter((name) => !liveNames.has(name));
  for (const { name, version } of added) warn(`${name} is at ${version} but was not in ${file.path}, so it is added`);
  for (const name of gone) warn(`${name} is no longer in the cluster, so it is dropped from ${file.path}`);
  const kept = listed.filter(({ name }) => liveNames.has(name));
  if (added.length === 0 && kept.length === listed.length)
    return { source: 'file', pending: listed, known, changes: [] };
  const pending = sortedByName([...kept, ...added]);
  return { source: 'file', pending, known, changes: file.write(formatList(pending, target)) };
}

function overlay(live: readonly Row[], saved: readonly Row[]): Row[] {
  const byName = new Map(saved.map((row) => [row.name, row]));
  return live.map((row) => byName.get(row.name) ?? row);
}

function fallBack({ on_query_failure, all_nodes, warn }: Situation, failure: QueryFailure): Finding {
  const complaint = `Cannot list the cluster's nodes: ${failure.problem}`;
  if (on_query_failure === 'fail') fail(complaint, outputOf(failure));
  if (all_nodes.length === 0) fail(`${complaint}. There are no all_nodes to fall back on`, outputOf(failure));
  warn(`${complaint}. Every node is taken to be pending, and progress will not be saved`);
  const pending = all_nodes.map((name) => ({ version: NO_VERSION, name, status: 'Unknown' }));
  return { source: 'fallback', pending, known: pending, changes: [] };
}
