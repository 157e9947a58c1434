import type { Answer } from './answers.ts';
import type { Case } from './case.ts';

export interface Difference {
  /** `status`, `host`, `wording` for the message of a failure, or the path of a result's field. */
  readonly aspect: string;
  readonly ansible: unknown;
  readonly runner: unknown;
}

/** Fields whose values differ between any two runs. Only their presence is compared. */
const VOLATILE =
  /(^|\.)(start|end|delta|elapsed|cache_update_time|inode|dev|[amc]time|ansible_job_id|results_file|stat\.version)$|^status\.(?!(Active|Load|Sub|UnitFile)State$)/;

/** Takes out of a text what is chosen by chance or by the clock. */
function steady(text: string): string {
  return text
    .replace(/\.\d+\.\d{4}-\d\d-\d\d@[\d:]{8}~/g, '.BACKUP~')
    .replace(/temporary\.\w{8}/g, 'temporary.NAME')
    .replace(/runner-test-\w+/g, 'SCRATCH')
    .replace(/\bhost\d+\b/g, 'HOST');
}

/** The first words of a message, by which a playbook would know it. */
export function keyPhrase(message: string): string {
  const plain = message.replace(/^((Task|Module|Action) failed: |Unexpected \w+ error: )+/, '');
  return plain
    .split(/\s+/)
    .slice(0, 4)
    .join(' ')
    .replace(/[.:,]$/, '');
}

function flatten(value: unknown, path: string): [string, unknown][] {
  if (value === null || typeof value !== 'object' || Object.keys(value).length === 0) {
    const isVolatile = VOLATILE.test(path) && value !== null;
    return [[path, isVolatile ? 'any' : steady(JSON.stringify(value))]];
  }
  return Object.entries(value).flatMap(([key, member]) => flatten(member, path ? `${path}.${steady(key)}` : key));
}

function statusOf({ failed, skipped, changed }: Answer['result']): string {
  return failed ? 'failed' : skipped ? 'skipped' : changed ? 'changed' : 'ok';
}

function fieldsOf({ module }: Case, result: Answer['result']): Map<string, unknown> {
  const byPath = (one: { path: string }, other: { path: string }): number => one.path.localeCompare(other.path);
  // Ansible lists what it finds or packs in the order of the file system.
  const files = module === 'find' && (result.files as { path: string }[] | undefined)?.toSorted(byPath);
  const lists =
    module === 'archive' &&
    ['archived', 'expanded_paths'].map((key) => [
      key,
      Array.isArray(result[key]) ? (result[key] as string[]).toSorted() : result[key],
    ]);
  // dnf's library lists a transaction in no order.
  const results = module === 'dnf' && (result.results as string[] | undefined)?.toSorted();
  const notes = (result.warnings as string[] | undefined)?.filter((warning) => !warning.includes('MANIFEST.json'));
  const warnings = notes?.length ? notes.map(keyPhrase) : undefined;
  return new Map(
    flatten(
      JSON.parse(
        JSON.stringify({
          ...result,
          warnings,
          ...(files && { files }),
          ...(results && { results }),
          ...Object.fromEntries(lists || []),
        }),
      ),
      '',
    ),
  );
}

function differing(ansible: Map<string, unknown>, runner: Map<string, unknown>): string[] {
  return [...new Set([...ansible.keys(), ...runner.keys()])].filter((key) => ansible.get(key) !== runner.get(key));
}

/** The fields of the results are compared only if the statuses agree. */
export function compare(one: Case, ansible: Answer, runner: Answer): Difference[] {
  const [wanted, left] = [ansible, runner].map(
    ({ files, observed }) =>
      new Map(Object.entries({ ...files, observed }).map(([name, text]) => [steady(name), steady(text)])),
  ) as [Map<string, string>, Map<string, string>];
  const paths = differing(wanted, left);
  const only = (state: Map<string, string>): unknown =>
    Object.fromEntries(paths.map((name) => [name, state.get(name)]));
  const host = paths.length > 0 ? [{ aspect: 'host', ansible: only(wanted), runner: only(left) }] : [];
  if (statusOf(ansible.result) !== statusOf(runner.result)) {
    const told = ({ result }: Answer): string => `${statusOf(result)} ${JSON.stringify(result.msg ?? '')}`;
    return [{ aspect: 'status', ansible: told(ansible), runner: told(runner) }, ...host];
  }
  const [theirs, ours] = [fieldsOf(one, ansible.result), fieldsOf(one, runner.result)];
  const isRecognised =
    ansible.result.failed && String(runner.result.msg).includes(keyPhrase(String(ansible.result.msg)));
  const keys = differing(theirs, ours).filter((key) => !(key === 'msg' && isRecognised));
  const fields = keys.map((key) => ({
    aspect:
      key === 'msg' && ansible.result.failed
        ? 'wording'
        : key.replace(/\.\d+/g, '[]').replace(/^status$/, 'status (the field)'),
    ansible: theirs.get(key),
    runner: ours.get(key),
  }));
  return [...host, ...fields];
}
