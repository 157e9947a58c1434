// Works out where a turn runs, and hands it that host.
import type { Target } from '../../host/target.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { OMIT } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { orElse, type Turn } from './turn.ts';

export interface Reach extends Pick<Target, 'signal' | 'background' | 'unprivileged'> {
  /** The host to connect to, where it is not the turn's own. */
  readonly delegate?: string | undefined;
}

export function targetOf(turn: Turn, { delegate, ...reach }: Reach): Target {
  const { keywords, run, lap, task, host } = turn;
  const there = turn.as(delegate ?? host);
  const watched = run.options.wantsOutput && !reach.background && !turn.hidden;
  return {
    ...reach,
    name: there.host,
    variable(name) {
      const value = there.scope.isOnlyDefault(name) ? undefined : there.variable(name);
      return value === OMIT ? undefined : value;
    },
    // A module that never touches its host must not fail over a keyword that only the connection needs.
    get keywords() {
      return {
        connection: keywords.text('connection'),
        remoteUser: keywords.text('remote_user'),
        port: keywords.number('port'),
        become: keywords.flag('become'),
        becomeUser: keywords.text('become_user'),
        becomeMethod: keywords.text('become_method'),
        becomeFlags: keywords.text('become_flags'),
        becomeExe: keywords.text('become_exe'),
      };
    },
    localFolder: task.context.playbookFolder,
    get env() {
      return environmentOf(turn);
    },
    onOutput: watched ? (stream, text) => run.emit({ type: 'output', task: lap.info, host, stream, text }) : undefined,
  };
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
