// The `jsonfile` fact cache: a JSON file of facts for each host, as Ansible up to 2.18 kept it, with a version added.
import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { messageOf, UsageError, type Warn } from '../errors/error.ts';
import { parseJson, toJson } from '../values/json.ts';
import { Dict } from '../values/value.ts';

const VERSION_KEY = '_runner_fact_cache';
const VERSION = 1n;

export class FactCache {
  /** Files of a later release, which are neither used nor replaced. */
  private readonly newer = new Set<string>();

  private constructor(
    private readonly folder: string,
    private readonly settings: Settings,
    private readonly warn: Warn,
  ) {}

  /** Undefined where facts are kept in memory only. */
  static open(settings: Settings, warn: Warn): FactCache | undefined {
    if (settings.get('CACHE_PLUGIN') === 'memory') return undefined;
    const folder = settings.get('CACHE_PLUGIN_CONNECTION');
    if (folder) return new FactCache(folder, settings, warn);
    throw new UsageError('bad-setting', 'the jsonfile fact cache has no folder', {
      hint: 'Set fact_caching_connection.',
    });
  }

  /** Empty if there is no file, or it has expired. A broken one costs a warning and a fresh gathering. */
  read(host: string): Dict {
    const path = this.pathOf(host);
    const lifetime = this.settings.get('CACHE_PLUGIN_TIMEOUT') * 1000;
    try {
      const saved = statSync(path, { throwIfNoEntry: false });
      if (!saved || (lifetime > 0 && Date.now() - saved.mtimeMs > lifetime)) return new Dict();
      const facts = parseJson(readFileSync(path, 'utf8'));
      if (!(facts instanceof Dict)) throw new Error('it is not a JSON object');
      if ((facts.get(VERSION_KEY) ?? VERSION) !== VERSION) {
        this.newer.add(path);
        throw new Error('a newer release of runner wrote them, so the file is left as it is');
      }
      facts.delete(VERSION_KEY);
      return facts;
    } catch (error) {
      this.warn({ code: 'fact-cache', message: `the cached facts in ${path} are not used: ${messageOf(error)}` });
      return new Dict();
    }
  }

  async write(host: string, facts: Dict): Promise<void> {
    const path = this.pathOf(host);
    if (this.newer.has(path)) return;
    const { writeFile } = await import('atomically');
    try {
      if (facts.size === 0) return rmSync(path, { force: true });
      mkdirSync(this.folder, { recursive: true });
      const text = toJson(new Dict([[VERSION_KEY, VERSION], ...facts]), { indent: '    ' });
      // Facts include the environment, and whatever `cacheable` was used for.
      await writeFile(path, `${text}\n`, { mode: 0o600, fsync: false });
    } catch (error) {
      this.warn({ code: 'fact-cache', message: `facts could not be cached in ${this.folder}: ${messageOf(error)}` });
    }
  }

  private pathOf(host: string): string {
    return join(this.folder, this.settings.get('CACHE_PLUGIN_PREFIX') + host.replaceAll('/', '%2F'));
  }
}
