// Works out where a turn runs, and hands it that host.
import type { ConnectionKeywords, Target } from '../../host/target.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { OMIT } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { orElse, type Turn } from './turn.ts';

export interface Reach extends Pick<Target, 'signal' | 'background' | 'unprivileged' | 'party'> {
  /** The host to connect to, where it is not the turn's own. */
  readonly delegate?: string | undefined;
}

/** Everything is worked out on demand: a module that never touches its host must not fail over what only that needs. */
class TurnTarget implements Target {
  readonly name: string;
  readonly signal: AbortSignal;
  readonly background: boolean | undefined;
  readonly unprivileged: boolean | undefined;
  readonly party: object | undefined;
  readonly localFolder: string;
  private readonly there: Turn;
  private environment: Target['env'] | undefined;
  private rendered: ConnectionKeywords | undefined;

  constructor(
    private readonly turn: Turn,
    { delegate, signal, background, unprivileged, party }: Reach,
  ) {
    this.there = turn.as(delegate ?? turn.host);
    this.name = this.there.host;
    this.signal = signal;
    this.background = background;
    this.unprivileged = unprivileged;
    this.party = party;
    this.localFolder = turn.task.context.playbookFolder;
  }

  variable(name: string): Value | undefined {
    const value = this.there.scope.isSet(name) ? this.there.variable(name) : undefined;
    return value === OMIT ? undefined : value;
  }

  get keywords(): ConnectionKeywords {
    const { keywords } = this.turn;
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
    return (this.environment ??= environmentOf(this.turn));
  }

  get onOutput(): Target['onOutput'] {
    const { run, lap, host } = this.turn;
    if (!run.options.wantsOutput || this.background || this.turn.hidden) return undefined;
    return (stream, text) => run.emit({ type: 'output', task: lap.info, host, stream, text });
  }
}

export function targetOf(turn: Turn, reach: Reach): Target {
  return new TurnTarget(turn, reach);
}

function environmentOf(turn: Turn): Record<string, string> {
  const { task, run, lap } = turn;
  const variables = task.context.environment.flatMap((written) => {
    // A play's environment often draws on the very facts that are about to be gathered.
    const gathering = task === lap.batch.playRun.play.gatherFacts;
    const rendered = gathering ? orElse(null, () => turn.render(written)) : turn.render(written);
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
  return Object.fromEntries(variables.map(([name, value]) => [toText(name), toText(value)]));
}
