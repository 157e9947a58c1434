// A play's `vars_prompt`.
import { ParseError } from '../errors/error.ts';
import { unknownKeyword } from '../project/keywords.ts';
import type { Play, Written } from '../project/model.ts';
import { membersOf, oneOrMany } from '../project/written.ts';
import { authored } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { remember } from '../values/remember.ts';
import { Unknown } from '../values/unknown.ts';
import { Dict, type Value } from '../values/value.ts';
import { Templar } from '../template/templar.ts';
import { MIN_SECRET_LENGTH } from '../values/secret-set.ts';
import { Secret } from '../values/secrets.ts';
import { Scope } from '../vars/scope.ts';
import { KeywordReader } from './keyword-reader.ts';
import { playTemplar } from './play-hosts.ts';
import type { Run } from './run-state.ts';

const OPTIONS = ['name', 'prompt', 'default', 'private', 'confirm', 'encrypt', 'salt', 'salt_size', 'unsafe'];

/** The play with the operator's answers among its variables. */
export async function withAnswers(play: Play, number: number, run: Run): Promise<Play> {
  const { variables } = run.options;
  let answered = play;
  for (const written of oneOrMany(play.keywords.get('vars_prompt'))) {
    const question = new KeywordReader(readQuestion(written), playTemplar(answered, variables));
    const name = question.text('name')!;
    if (variables.extraVars.some(({ values }) => values.has(name))) continue;
    const answer = await answerOf(question, `answer ${number} ${name}`, run, written);
    answered = { ...answered, vars: new Dict([...answered.vars, [name, answer]]) };
  }
  return answered;
}

export function readQuestion(written: Written): Map<string, Written> {
  const members = membersOf(written, 'an entry of vars_prompt');
  for (const [key, member] of members)
    if (!OPTIONS.includes(key)) throw unknownKeyword(key, member, 'vars_prompt', OPTIONS);
  if (members.has('name')) return members;
  throw new ParseError('missing-argument', 'an entry of vars_prompt needs a "name"', { at: written.at });
}

async function answerOf(question: KeywordReader<string>, key: string, run: Run, { at }: Written): Promise<Value> {
  const written = await run.rendering(() => question.value('default'));
  const fallback = written === undefined ? undefined : toText(written);
  const secret = question.flag('private') ?? true;
  const askOperator = (): Promise<string | null> => ask(question, secret, fallback, run, at);
  const answers = run.planRecord?.answers;
  const typed = (await run.recall(key, () => (answers ? remember(answers, key, askOperator) : askOperator()))) as
    string | null;
  if (secret) run.options.variables.templates.secrets.add(typed);

  const isShortSecret = secret && typed && typed.trim().length < MIN_SECRET_LENGTH;
  const answer = isShortSecret ? new Secret(typed) : typed ? typed : (fallback ?? typed);
  const scheme = question.text('encrypt');
  if (scheme && run.options.planner && !question.value('salt'))
    return new Unknown({ reason: 'it needs an answer that is hashed with a random salt' });
  if (scheme) return run.recall(`${key} hashed`, async () => hash(answer, scheme, question, run));
  // What the operator types is as trusted as the playbook, unless the playbook says otherwise.
  return typed && !isShortSecret && !question.flag('unsafe') ? authored(typed) : answer;
}

/** Null without a terminal. */
async function ask(
  question: KeywordReader<string>,
  secret: boolean,
  fallback: string | undefined,
  run: Run,
  at: Written['at'],
): Promise<string | null> {
  const { prompter, signal } = run.options;
  const name = question.text('name')!;
  const prompt = await run.rendering(() => question.text('prompt'));
  const text = `${prompt ?? name}${fallback === undefined || secret ? '' : ` [${fallback}]`}: `;
  let typed = await prompter.ask(text, { secret, signal });
  while (
    typed !== undefined &&
    question.flag('confirm') &&
    typed !== (await prompter.ask(`confirm ${text}`, { secret, signal }))
  ) {
    typed = await prompter.ask(`The two did not match. ${text}`, { secret, signal });
  }
  // A question that Ctrl-C has cut off has no answer to remember.
  signal.throwIfAborted();
  if (typed !== undefined) return typed;
  const message = `there is no terminal to ask for "${name}", so its default is used`;
  run.warn({ code: 'no-terminal', message, at, hint: `Give it with -e ${name}=VALUE.` });
  return null;
}

function hash(answer: Value, scheme: string, question: KeywordReader<string>, run: Run): Value {
  const values = Dict.of({
    answer,
    scheme,
    salt: question.value('salt') ?? null,
    size: question.value('salt_size') ?? null,
  });
  const scope = new Scope([{ origin: 'vars_prompt', values }], false);
  return new Templar(run.options.variables.templates, scope, []).evaluate('answer | password_hash(scheme, salt, size)');
}
