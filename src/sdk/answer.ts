// The answer of a module that is a program of its own: the JSON that it prints, as Ansible reads it.
import { RunnerError } from '../errors/error.ts';
import { splitLines } from '../template/python/strings.ts';
import { truthy } from '../values/compare.ts';
import { parseJson } from '../values/json.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import { Data, type Fields } from './data.ts';
import type { Difference, Outcome } from './module.ts';
import type { Task } from './task.ts';

/** The fields in a program's output, or those of a failure if it has none. Lines around the JSON are passed over. */
export function readAnswer(rc: number, stdout: string, stderr: string): Dict {
  const start = stdout.search(/^\s*\{/m);
  const lines = start === -1 ? [] : stdout.slice(start).split('\n');
  const json = lines.slice(0, lines.findLastIndex((line) => line.trimEnd().endsWith('}')) + 1).join('\n');
  try {
    const fields = parseJson(json) as Dict;
    const error = fields.get('exception');
    if (error instanceof Dict) fields.set('exception', summaryOf(error));
    if (error instanceof Dict && !fields.has('msg')) fields.set('msg', summaryOf(error));
    return fields;
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    const reason = stderr.trim().split('\n').at(-1) || 'it printed no JSON';
    const msg = `the module failed: ${reason}`;
    return Dict.of({ failed: true, msg, rc: BigInt(rc), module_stdout: stdout, module_stderr: stderr });
  }
}

/** Since ansible-core 2.22, a module leaves its secrets in its answer and lists them there. */
export function takeSecrets(answer: Dict, task: Task): Dict {
  for (const secret of listOf(answer.get('_ansible_new_secrets'))) task.secret(toText(secret));
  answer.delete('_ansible_new_secrets');
  return answer;
}

/** Takes secrets, warnings, facts and diffs for what they are. */
export function toOutcome(answer: Dict, task: Task): Outcome {
  takeSecrets(answer, task);
  const notices = ['warnings', ...(task.setting('DEPRECATION_WARNINGS')?.toPlain() ? ['deprecations'] : [])];
  for (const notice of notices.flatMap((name) => listOf(answer.get(name)))) task.warn(summaryOf(notice));
  const kept = answer
    .entries()
    .map(([name, value]) => [toText(name), new Data(value)] as const)
    .filter(([name]) => !/^(?:_ansible_.*|invocation|warnings|deprecations)$/.test(name));
  return {
    ...withFacts(Object.fromEntries(kept)),
    differences: listOf(answer.get('diff')).flatMap(toDifferences),
    show: truthy(answer.get('_ansible_verbose_always') ?? false) ? 'result' : undefined,
  };
}

/** An outcome in which the field `ansible_facts`, if there is one, takes effect. */
export function withFacts(result: Fields): Outcome {
  const facts = result.ansible_facts instanceof Data ? result.ansible_facts.entries() : undefined;
  return { result, effects: facts && [{ type: 'facts', facts: Object.fromEntries(facts) }] };
}

function listOf(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** The text of a warning or an error, which ansible-core 2.19 and later wrap in an event. */
function summaryOf(notice: Value): string {
  if (!(notice instanceof Dict)) return toText(notice);
  return summaryOf(notice.get('event') ?? notice.get('msg') ?? '');
}

const DIFF_OBSTACLES = {
  dst_binary: 'destination file appears to be binary',
  src_binary: 'source file appears to be binary',
  dst_larger: 'destination file is too large',
  src_larger: 'source file is too large',
};

function toDifferences(diff: Value): Difference[] {
  if (!(diff instanceof Dict)) return [];
  const subject = toText(diff.get('after_header') ?? diff.get('before_header') ?? '');
  const [before, after, prepared] = [diff.get('before'), diff.get('after'), diff.get('prepared')];
  const isCompared = before !== undefined && after !== undefined;
  const skipped = Object.entries(DIFF_OBSTACLES).filter(([key]) => diff.has(key));
  return [
    ...skipped.map(([, why]) => ({ subject, note: `diff skipped: ${why}` })),
    ...(isCompared ? [{ subject, before: new Data(before ?? ''), after: new Data(after ?? '') }] : []),
    ...(prepared ? [{ subject, note: toText(prepared) }] : []),
  ];
}

/** Adds `stdout_lines` and `stderr_lines` in place. */
export function withLines(fields: Dict): Dict {
  for (const stream of ['stdout', 'stderr']) {
    const text = fields.get(stream);
    if (typeof text === 'string' && !fields.has(`${stream}_lines`)) fields.set(`${stream}_lines`, splitLines(text));
  }
  return fields;
}
