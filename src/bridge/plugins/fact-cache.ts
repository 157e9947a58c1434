// A fact cache that a cache plugin keeps, under the keys and in the format of the installed Ansible.
import { RunnerError, type Warn } from '../../errors/error.ts';
import { installHint } from '../../project/modules/missing.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { FactStore } from '../../vars/fact-cache.ts';
import { inTurn } from '../../waiting/in-turn.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { callerNamed, type Caller } from './python-call.ts';
import type { WorkerPool } from './worker-pool.ts';

export class PluginFactCache implements FactStore {
  private readonly caller: Caller;
  /** Several hosts may write one host's facts, and the last must stay. */
  private readonly inTurn = inTurn();
  private isUsable: boolean | undefined;

  constructor(
    private readonly name: string,
    private readonly pluginPaths: PluginPaths,
    private readonly pool: WorkerPool,
    private readonly warn: Warn,
  ) {
    this.caller = callerNamed(`the cache plugin "${name}"`, warn);
  }

  read(host: string): Dict {
    return (this.call({ do: 'read-facts', host }) as Dict | null) ?? new Dict();
  }

  async write(host: string, facts: Dict, signal?: AbortSignal): Promise<void> {
    try {
      await this.inTurn(() => this.call({ do: 'write-facts', host, facts }), signal);
    } catch (error) {
      if (!(error instanceof RunnerError) && error !== signal?.reason) throw error;
      const cause = signal?.aborted ? 'the run was stopped' : (error as RunnerError).message;
      this.warn({ code: 'fact-cache', message: `the facts of ${host} could not be cached: ${cause}` });
    }
  }

  private call(request: Record<string, Value>): Value {
    const { name, pool, caller } = this;
    this.isUsable ??= this.load();
    return this.isUsable ? pool.cachedCall({ ...request, name }, caller) : null;
  }

  /** As in Ansible, a plugin that cannot be loaded costs a warning, and facts then last for the run. */
  private load(): boolean {
    const { name, caller } = this;
    const { path, lacks } = this.pluginPaths.find('cache', name);
    const fault =
      path === undefined || lacks ? 'it is not installed' : this.pool.cachedCall({ do: 'open-cache', name }, caller);
    if (fault === null) return true;
    const message = `${caller.subject} cannot be used, so facts are kept only for this run: ${toText(fault)}`;
    this.warn({ code: 'fact-cache', message, hint: lacks && installHint(lacks) });
    return false;
  }
}
