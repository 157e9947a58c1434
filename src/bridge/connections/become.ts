// Become plugins. The plugin wraps the command that starts runner's shell, once for each login.
import type { BecomeCommand, PluginBecome } from '../../host/become.ts';
import type { ShellContext } from '../../host/options.ts';
import type { Target } from '../../host/target.ts';
import { Bytes } from '../../values/bytes.ts';
import { toJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import type { Secrets } from '../../values/secrets.ts';
import { Dict, type Value } from '../../values/value.ts';
import { inTurn } from '../../waiting/in-turn.ts';
import { textOf } from '../plugins/python-call.ts';
import type { WorkerPool } from '../plugins/worker-pool.ts';
import { thoseSet, type HostPlugin } from './plugin.ts';

export class BecomePlugins {
  /** What each set of variables and keywords comes to, once the plugin has added its settings and defaults. */
  private readonly settled = new Map<string, Dict>();
  private readonly inTurn = inTurn();

  constructor(
    private readonly pool: WorkerPool,
    private readonly secrets: Secrets,
  ) {}

  becomeOf({ name, caller }: HostPlugin, variables: Dict, target: Target, context: ShellContext): PluginBecome {
    const { settings, becomePassword } = context;
    const keywords = thoseSet({
      become_user:
        target.keywords.becomeUser || (settings.isSet('DEFAULT_BECOME_USER') && settings.get('DEFAULT_BECOME_USER')),
      become_flags: target.keywords.becomeFlags,
      become_exe: target.keywords.becomeExe,
      become_pass: becomePassword,
    });
    const plugin = { name, keywords, variables };
    const options = toJson(Dict.of(plugin));
    const settled = remember(
      this.settled,
      options,
      () => this.pool.cachedCall({ do: 'settle-become', ...plugin }, caller) as Dict,
    );
    const [ownUser, password] = [textOf(settled, 'user') || 'root', textOf(settled, 'password') || undefined];
    if (password !== undefined) this.secrets.add(password);

    const call = (request: Record<string, Value>, signal: AbortSignal): Promise<Value> =>
      this.inTurn(() => this.pool.call({ ...plugin, ...request }, caller), signal);
    const wrap: PluginBecome['wrap'] = async ({ command, executable, user, signal }) => {
      const request = { do: 'build-become', command, executable, user: user === ownUser ? null : user };
      const built = (await call(request, signal)) as Dict;
      const recognise: BecomeCommand['recognise'] = async (said) => {
        const question = { do: 'recognise-become', said: new Bytes(said), prompt: built.get('prompt') ?? null };
        return ((await call(question, signal)) as 'prompt' | 'incorrect' | 'missing' | null) ?? undefined;
      };
      return { text: textOf(built, 'command'), recognise };
    };
    const needsTerminal = settled.get('needs_terminal') === true;
    return { method: name, user: ownUser, password, options, needsTerminal, wrap };
  }
}
