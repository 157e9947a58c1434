// The debugger's prompt. What it prints goes to the terminal alone, and never to a log, a report or the history.
import { drawAnswer } from '../../check/explain/text.ts';
import type { Debugger, StoppedTask } from '../../engine/debugging.ts';
import { evaluate } from '../../engine/pipeline/evaluate.ts';
import { isExpression, renderArguments, writtenArguments } from '../../engine/pipeline/render-arguments.ts';
import { describe, has, type Result } from '../../engine/pipeline/result.ts';
import { orElse, type Step } from '../../engine/pipeline/step.ts';
import { withUndeclaredSecretsMarked } from '../../engine/pipeline/wrappers/tracing.ts';
import { RunnerError } from '../../errors/error.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { sourceText } from '../../project/written.ts';
import { printJson } from '../../report/print-json.ts';
import { drawProblem } from '../../report/problem.ts';
import { Masker } from '../../report/safe/masker.ts';
import { safeProblem } from '../../report/safe/problem.ts';
import { safeValue } from '../../report/safe/values.ts';
import { wantsColour } from '../../report/terminal/palette.ts';
import { Expression } from '../../sdk/args/arg.ts';
import type { Module } from '../../sdk/module.ts';
import { parseLiteral } from '../../values/literal.ts';
import { markAuthored, OMIT } from '../../values/markers.ts';
import { Dict, DictView, type Value } from '../../values/value.ts';
import { HELP, isName, parseCommand, type Command, type Target } from './commands.ts';
import { explainAt } from './explain.ts';

const HIDDEN = 'This task has no_log, so no value is shown.';
/** The lines that have been typed, for the arrow keys. */
const history: string[] = [];

export async function promptAt(stopped: StoppedTask): ReturnType<Debugger> {
  const { run, task, host, taskRun } = stopped.step();
  const { prompter, signal } = run.options;
  const entry = typeof task.runs === 'object' ? task.runs : undefined;
  const module = await entry?.load().catch(() => undefined);
  const session = new Session(stopped, entry, module);
  const prompt = `[${host}] TASK: ${session.masker.mask(taskRun.info.name)} (debug)> `;
  let preface = session.opening();
  for (;;) {
    const command = parseCommand((await prompter.ask(prompt, { preface, history, signal })) ?? 'quit');
    if (command.type === 'quit' && !signal.aborted) process.emit('SIGINT', 'SIGINT');
    if (command.type === 'quit' || command.type === 'continue') return 'continue';
    if (command.type === 'redo' && !module?.cluster) return 'redo';
    try {
      preface = await run.rendering(() => session.reply(command));
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      preface = session.drawError(error);
    }
  }
}

class Session {
  readonly masker: Masker;
  private readonly showsSecrets: boolean;
  private readonly colour: boolean;
  /** The first item that went wrong, or else the last. Without a loop, the result itself. */
  private readonly focus: Result;

  constructor(
    private readonly stopped: StoppedTask,
    private readonly entry: ModuleEntry | undefined,
    private readonly module: Module | undefined,
  ) {
    const { run, taskRun } = stopped.step();
    this.showsSecrets = run.settings.get('RUNNER_SHOW_SECRETS');
    this.colour = wantsColour(process.stderr, run.settings);
    const secrets = this.showsSecrets ? undefined : run.options.variables.templates.secrets;
    this.masker = new Masker(secrets).with(taskRun.info.secrets);
    const { items = [], failsAsWhole } = stopped.result;
    const wrong = items.find((item) => has(item, 'failed') || has(item, 'unreachable'));
    this.focus = wrong ?? (failsAsWhole ? undefined : items.at(-1)) ?? stopped.result;
  }

  opening(): string {
    const step = this.stopped.step();
    const { status, problem } = describe(step, this.focus);
    const item = this.focus.hidden ? undefined : this.focus.item?.values.values()[0];
    const label = item === undefined ? '' : ` (item=${printJson(safeValue(item, this.masker))})`;
    const why = problem && drawProblem(safeProblem(problem, this.masker), 'error', this.colour);
    return [`${status}: [${step.host}]${label}`, why, 'Stopped in the debugger. Type "help" for its commands.']
      .filter(Boolean)
      .join('\n');
  }

  /** It renders, and so changes nothing until it has every value. */
  reply(command: Command): string {
    switch (command.type) {
      case 'print':
        return this.stopped.result.hidden ? HIDDEN : this.print(command.expression);
      case 'explain':
        return this.stopped.result.hidden ? HIDDEN : this.explain(command.name);
      case 'set':
        return this.set(command.target, command.expression);
      case 'delete':
        return this.delete(command.target);
      case 'redo':
        return 'This module acts on all its hosts together, so it cannot run again on one.';
      default:
        return command.type === 'help' ? HELP : '';
    }
  }

  drawError({ code, message, hint }: RunnerError): string {
    const problem = this.stopped.result.hidden ? { code, message: HIDDEN } : { code, message, hint };
    return drawProblem(safeProblem(problem, this.masker), 'error', this.colour);
  }

  private print(expression: string): string {
    const { value, undefinedBecause } = evaluate(this.withOwnNames(), new Expression(expression));
    if (!value) throw new RunnerError('undefined-variable', undefinedBecause!);
    return printJson(safeValue(value.value, this.masker), true);
  }

  private explain(name: string): string {
    if (!isName(name)) throw new RunnerError('usage', 'explain takes the name of one variable');
    const step = this.step();
    const mask = (text: string): string => this.masker.mask(text);
    const merges = step.run.settings.get('DEFAULT_HASH_BEHAVIOUR') === 'merge';
    return mask(drawAnswer(explainAt(step, name), { showsSecrets: this.showsSecrets, mask, merges }).join('\n'));
  }

  /** A literal may hold templates, which are rendered for each item. Any other expression is evaluated now. */
  private set({ kind, name }: Target, expression: string): string {
    const { edits } = this.stopped;
    const templar = this.withOwnNames().templar();
    const literal = parseLiteral(expression);
    const value = literal === undefined ? templar.evaluate(expression) : markAuthored(literal);
    if (kind === 'variable') {
      edits.variables.set(name, value);
      edits.taintedVariables[templar.tainted ? 'add' : 'delete'](name);
    } else if (templar.tainted && this.module && isExpression(this.module, name)) {
      throw new RunnerError(
        'untrusted-expression',
        `"${name}" would be evaluated, but may come from a host or a lookup`,
      );
    } else edits.args.set(name, { value, at: undefined });
    return '';
  }

  private delete({ kind, name }: Target): string {
    const { edits } = this.stopped;
    if (kind === 'argument') edits.args.set(name, { value: OMIT, at: undefined });
    else if (!edits.variables.delete(name)) return 'Only a variable that was set at this prompt can be removed.';
    return '';
  }

  /** The step of the item in focus, as its `failed_when` would see it. */
  private step(): Step {
    const { item, fields } = this.focus;
    const step = this.stopped.step();
    return (item ? step.with(item) : step).withRegistered(fields);
  }

  private withOwnNames(): Step {
    const step = this.step();
    const { fields } = this.stopped.result;
    // Ansible's result object has its fields under these two names.
    const result = new DictView(
      () => fields.keys().map(String),
      (name) => (name === '_result' || name === 'result' ? (fields.get(name) ?? fields) : fields.get(name)),
    );
    const described: Record<string, () => Value> = {
      name: () => step.taskRun.info.name,
      action: () => step.task.action,
      args: () => this.args(step),
    };
    const task = new DictView(
      () => Object.keys(described),
      (name) => (Object.hasOwn(described, name) ? described[name]!() : undefined),
    );
    const values = Dict.of({ result, task, task_vars: step.templar().view(), host: step.host });
    return step.with({ origin: 'the debugger', values });
  }

  /** As written, if they cannot be rendered. */
  private args(step: Step): Value {
    const { entry, module } = this;
    if (!entry || !module) return new Dict();
    const given = orElse(undefined, () => renderArguments(step, entry, module, step.templar()));
    const members = [...(given ?? writtenArguments(step, module).named)].filter(([, { value }]) => value !== OMIT);
    const args = new Dict(members.map(([name, { value }]) => [name, sourceText(value) ?? value]));
    return withUndeclaredSecretsMarked(args, entry);
  }
}
