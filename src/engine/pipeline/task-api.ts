// The SDK's `Task`, served from a turn.
import { candidates, findFile } from '../../files/search.ts';
import { missingFile } from '../../project/project.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { Data, toDict } from '../../sdk/data.ts';
import type { Task, TaskInternals } from '../../sdk/task.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { Fingerprint } from '../journal/format.ts';
import { targetOf } from './connect.ts';
import { evaluate } from './evaluate.ts';
import type { Turn } from './turn.ts';
import { Witness } from './witness.ts';

export function taskApi(
  turn: Turn,
  witness: Witness | undefined,
  {
    signal,
    delegated,
    extraArgs,
    shared,
    call,
    warn,
  }: Pick<Task, 'signal' | 'delegated' | 'extraArgs' | 'shared' | 'call' | 'warn'>,
): Task {
  const { run, task, host } = turn;
  const { files, secrets } = run.options.variables.templates;
  const { searchPath, playbookFolder } = task.context;
  return {
    signal,
    delegated,
    extraArgs,
    shared,
    call,
    warn,
    hostName: host,
    check: turn.check,
    diff: turn.diff,
    verbosity: run.settings.get('DEFAULT_VERBOSITY'),
    playbookFolder,
    variable: (name) => asData(turn.variable(name)),
    connectionVariable: (name) =>
      asData(targetOf(turn, { delegate: turn.keywords.text('delegate_to'), signal }).variable(name)),
    setting: (name) => asData(run.settings.value(name)),
    evaluate: (expression) => evaluate(turn, expression),
    firstFalse: ({ written }) => asData(turn.templar().firstFalse(written, task.at)),
    findFile(name, kind) {
      const found = findFile(searchPath, kind, name);
      if (found === undefined) throw missingFile(name, candidates(searchPath, kind, name), undefined);
      witness?.sawFile(found);
      return found;
    },
    readFile: (path) => files.bytes(path),
    readVariables: (path) => new Data(readVariableFile(files, path)),
    renderFile(path, given = {}) {
      const options = toDict(given);
      if (!witness) return renderFile(turn, path, options);
      const { text, print } = witnessedRender(turn, path, options);
      witness.templates.push({ path, options: toJson(options), ...print });
      return text;
    },
    prompt: (question, options) =>
      run.options.prompter.ask(question, { ...options, signal: options?.signal ?? signal }),
    secret: (text) => secrets.add(text),
    get internals() {
      return internalsOf(turn, signal);
    },
  };
}

function internalsOf(turn: Turn, signal: AbortSignal): TaskInternals {
  const { collections, searchPath } = turn.task.context;
  const delegate = turn.keywords.text('delegate_to');
  const target = targetOf(turn, { delegate, signal });
  return {
    hidden: turn.hidden,
    collections,
    searchPath,
    variables: () => turn.templar().view(),
    keywords() {
      const { connection, remoteUser, become, becomeUser } = target.keywords;
      const reach = { delegate_to: delegate, connection, remote_user: remoteUser, become, become_user: becomeUser };
      return toDict({ name: turn.lap.info.name, environment: [target.env], ...reach });
    },
  };
}

function asData(value: Value | undefined): Data | undefined {
  return value === undefined ? undefined : new Data(value);
}

function renderFile(turn: Turn, path: string, options: Dict): string {
  const [variables, jinja] = [options.get('variables'), options.get('jinja')] as (Dict | undefined)[];
  const rendered = turn.templar().renderFile(path, {
    variables,
    jinja: jinja && new Map(Array.from(jinja, ([name, value]) => [toText(name), value])),
  });
  return rendered === null ? '' : toText(rendered);
}

/** A template's text, and what a resume compares to see whether it would come out the same. */
export function witnessedRender(
  turn: Turn,
  path: string,
  options: Dict,
): { text: string; print: Omit<Fingerprint, 'task'> } {
  const witness = new Witness(turn);
  const text = renderFile(witness.turn, path, options);
  return { text, print: witness.fingerprint(text, path) };
}
