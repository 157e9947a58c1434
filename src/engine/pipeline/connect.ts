// Works out where a step runs, and hands it that host.
import type { ConnectionKeywords, HostObserver, Target } from '../../host/target.ts';
import { registerOf } from '../../project/register.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { OMIT } from '../../values/markers.ts';
import { contentOf } from '../../values/bytes.ts';
import { toText, typeName } from '../../values/print.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { collectingSecrets } from '../../values/secrets.ts';
import type { Written } from '../../project/model.ts';
import { Dict, type Value } from '../../values/value.ts';
import { orElse, type Step } from './step.ts';

export interface TargetOptions extends Pick<
  Target,
  'signal' | 'killSignal' | 'change' | 'background' | 'unprivileged' | 'shellKey' | 'isEarly' | 'forecast'
> {
  /** The host to connect to, where it is not the step's own. */
  readonly delegate?: string | undefined;
  readonly tracker?: HostObserver | undefined;
}

/** Everything is worked out on demand: a module that never touches its host must not fail over what only that needs. */
class StepTarget implements Target {
  readonly name: string;
  readonly isDelegate: boolean;
  readonly signal: AbortSignal;
  readonly killSignal: AbortSignal | undefined;
  readonly change: Target['change'];
  readonly background: boolean | undefined;
  readonly unprivileged: boolean | undefined;
  readonly shellKey: object | undefined;
  readonly isEarly: boolean | undefined;
  readonly localFolder: string;
  readonly observer: HostObserver | undefined;
  readonly forecast: Target['forecast'];
  private readonly there: Step;
  private environment: Target['env'] | undefined;
  private rendered: ConnectionKeywords | undefined;

  constructor(
    private readonly step: Step,
    {
      delegate,
      signal,
      killSignal,
      change,
      background,
      unprivileged,
      shellKey,
      isEarly,
      tracker,
      forecast,
    }: TargetOptions,
  ) {
    this.there = step.as(delegate ?? step.host);
    this.name = this.there.host;
    this.isDelegate = this.name !== step.host;
    this.signal = signal;
    this.killSignal = killSignal;
    this.change = change;
    this.background = background;
    this.unprivileged = unprivileged;
    this.shellKey = shellKey;
    this.isEarly = isEarly;
    this.observer = tracker;
    this.forecast = forecast;
    this.localFolder = step.task.context.playbookFolder;
  }

  variable(name: string): Value | undefined {
    const { there } = this;
    if (!there.scope.isSet(name)) return undefined;
    // Connection variables do not count among the task's secrets, or a user name from a vault would be masked in all its output.
    const value = collectingSecrets(new SecretSet(), () => there.variableApartFromFacts(name));
    return value === OMIT ? undefined : value;
  }

  rendering<T>(work: () => T): T | Promise<T> {
    return this.step.run.rendering(work, this.signal);
  }

  get keywords(): ConnectionKeywords {
    const { keywords } = this.step;
    return (this.rendered ??= {
      connection: keywords.text('connection'),
      remoteUser: keywords.text('remote_user'),
      port: keywords.number('port'),
      become: keywords.flag('become'),
      becomeUser: keywords.text('become_user'),
      becomeMethod: keywords.text('become_method'),
      becomeFlags: keywords.text('become_flags'),
      becomeExe: keywords.text('become_exe'),
    });
  }

  get env(): Target['env'] {
    return (this.environment ??= environmentOf(this.step));
  }

  get onOutput(): Target['onOutput'] {
    const { run, taskRun, host } = this.step;
    if (!run.options.wantsOutput || this.background || this.step.hidden) return undefined;
    if (registerOf(taskRun.task).secretNames.length > 0) return undefined;
    return (stream, text) => run.emit({ type: 'output', task: taskRun.info, host, stream, text });
  }
}

export function targetOf(step: Step, targetOptions: TargetOptions): Target {
  return new StepTarget(step, targetOptions);
}

/** Leaves out the variables that cannot be rendered yet. */
function renderDefined(step: Step, written: Written): Value {
  const render = (value: Value): Value | undefined => orElse(undefined, () => step.render({ ...written, value }));
  const renderEach = (value: Value): Value => {
    if (Array.isArray(value)) return value.flatMap(renderEach);
    if (!(value instanceof Dict)) return render(value) ?? null;
    return value.entries().map((entry) => render(new Dict([entry])) ?? null);
  };
  return renderEach(written.value);
}

function environmentOf(step: Step): Record<string, string> {
  const { task, run, taskRun } = step;
  const variables = task.context.environment.flatMap((written) => {
    // A play's environment often draws on the very facts that are about to be gathered.
    const gathering = task === taskRun.batch.playRun.play.gatherFacts;
    const rendered = gathering ? renderDefined(step, written) : step.render(written);
    const value =
      typeof rendered === 'string' ? (literalFromText(rendered, run.warn.bind(run), written.at) ?? rendered) : rendered;
    return [value].flat().flatMap((one) => {
      if (one instanceof Dict) return one.entries();
      if (one === null || one === OMIT || one === '') return [];
      const message = `"environment" must be a dict, so this ${typeName(one)} is passed over, as in Ansible`;
      run.warn({ code: 'bad-keyword', message, at: written.at });
      return [];
    });
  });
  return Object.fromEntries(variables.map(([name, value]) => [toText(name), contentOf(value)]));
}
