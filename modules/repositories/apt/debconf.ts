import { arg, defineModule, fail, queryProgram, requireProgram, sh, type ArgsOf, type Plan } from 'playbook-runner';
import { setting } from '../../packages/manager/setting.ts';
import { plannedSettings } from '../../packages/planned/model.ts';
import { undoAnswer } from './debconf-inverse.ts';

const TYPES = [
  'boolean',
  'error',
  'multiselect',
  'note',
  'password',
  'seen',
  'select',
  'string',
  'text',
  'title',
] as const;

const specs = {
  name: arg.string({ required: true, aliases: ['pkg'], doc: 'The package.' }),
  question: arg.string({
    aliases: ['selection', 'setting'],
    doc: 'The question. Without it, the answers are only returned.',
  }),
  vtype: arg.choice(TYPES, { doc: 'The type of the answer. A password is masked in all output.' }),
  value: arg.data({ aliases: ['answer'], doc: 'The answer; for multiselect, it may be a list.' }),
  unseen: arg.bool({ default: false, doc: 'Do not mark the question as seen.' }),
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly shown: Readonly<Record<string, string>>;
  /** The answer, with the choices of a multiselect sorted. */
  readonly stored: string | undefined;
}

/** What a planned answer leaves. */
interface Answer {
  readonly owner: string;
  readonly visible: string;
  readonly stored: string;
}

const HIDDEN = '(password omitted)';

export default defineModule({
  name: 'debconf',
  summary: 'Answer a question that a Debian package asks when it is configured.',
  args: specs,
  returns: { current: "The new answer, or all of the package's if nothing changed.", previous: 'The old answers.' },
  notes: ['A password is compared without debconf-utils, and is left out of results and diffs.'],
  example: `- debconf:
    name: locales
    question: locales/default_environment_locale
    vtype: select
    value: en_GB.UTF-8`,
  async read(args, host, task): Promise<State> {
    const { name, question, vtype } = args;
    const given = [question, vtype, args.value].filter((part) => part !== undefined);
    if (given.length % 3 !== 0) fail('parameters are required together: question, vtype, value');
    if (vtype === 'password') task.secret(answerOf(args));
    if (/\s/.test(`${name}${question}`) || answerOf(args).includes('\n'))
      fail('name and question must be one word each, and value one line');
    // A package registers its questions, and may answer them, when it is installed.
    const reads = [`package:${name}`];
    host.forecast?.doubtIfUnknown(`debconf:${question}`);
    const [listing, passwords] = await Promise.all([
      queryProgram(host, sh`${requireProgram('debconf-show')}; debconf-show -- ${name}`, { reads, shared: true }),
      vtype === 'password' ? host.query(sh`cat /var/cache/debconf/passwords.dat`, { ok: 'any', reads }) : undefined,
    ]);
    const lines = listing.stdout.matchAll(/^[* ] ([^:\n]+):(.*)$/gm);
    const shown = Object.fromEntries(Array.from(lines, ([, key = '', value = '']) => [key, value.trim()]));
    const planned = [...plannedSettings<Answer>(host.forecast, 'debconf')].filter(([, { owner }]) => owner === name);
    for (const [key, { visible }] of planned) shown[key] = visible;
    const own = planned.find(([key]) => key === question);
    if (own) return { shown, stored: own[1].stored };
    const answer = shown[question ?? ''];
    if (answer === undefined) return { shown, stored: undefined };
    const entry = passwords?.stdout.split('\n\n').find((stanza) => stanza.startsWith(`Name: ${question}\n`));
    if (entry !== undefined) return { shown, stored: /^Value: (.*)$/m.exec(entry)?.[1] ?? '' };
    return { shown, stored: vtype === 'multiselect' ? inOrder(answer.split(',')) : answer };
  },
  plan(args, { shown, stored }): Plan {
    const { name, question, vtype, unseen } = args;
    // Ansible sorts a list when it replaces an answer, and not when it gives the first.
    const isSorted = vtype === 'multiselect' && stored !== undefined && args.value?.items() !== undefined;
    const answer = isSorted ? inOrder(answerOf(args).split(',')) : answerOf(args);
    const comparable = vtype === 'multiselect' ? inOrder(answer.split(',')) : answer.trim();
    if (question === undefined || stored === comparable) return { changes: [], result: { msg: '', current: shown } };
    const current = { [question]: vtype === 'password' ? HIDDEN : answer };
    const [previous, after] = [
      { ...shown, [question]: shown[question] ?? '' },
      { ...shown, ...current },
    ];
    const command = {
      value: { owner: name, visible: current[question]!.trim(), stored: comparable } satisfies Answer,
      script: sh`debconf-set-selections ${unseen && '-u'}`,
      stdin: `${name} ${question} ${vtype} ${answer}\n`,
      inverse: undoAnswer(name, question),
    };
    return {
      changes: [setting.plan({ resources: [`debconf:${question}`], subject: name, before: shown, after, ...command })],
      result: { msg: '', current, previous },
      diff: (asked) => (asked ? { before: previous, after } : {}),
    };
  },
});

function answerOf({ value, vtype }: Args): string {
  const items = vtype === 'multiselect' ? value?.items() : undefined;
  const text = items ? items.map((item) => item.toText()).join(', ') : (value?.toText() ?? '').replace(/\n+$/, '');
  return vtype === 'boolean' ? text.toLowerCase() : text;
}

function inOrder(choices: readonly string[]): string {
  return choices
    .map((choice) => choice.trim())
    .sort()
    .join(', ');
}
