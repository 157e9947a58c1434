// The `jsonfile` fact cache: a JSON file of facts for each host, as Ansible up to 2.18 kept it, with a version added.
// The files of later releases have other names, and are read but never written.
import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { replaceFile } from '../config/replace.ts';
import type { Settings } from '../config/settings.ts';
import { messageOf, UsageError, type Warn } from '../errors/error.ts';
import { parseJson, toJson } from '../values/json.ts';
import { Dict, type Value } from '../values/value.ts';
import { SCHEMA_PREFIX, unwrapFacts } from './ansible-fact-file.ts';

const VERSION_KEY = '_runner_fact_cache';
const VERSION = 1n;

interface Saved {
  readonly facts: Dict;
  readonly savedAt: number;
}

/** Where facts are kept from run to run. */
export interface FactStore {
  /** It may have to wait, as a lookup does. */
  read(host: string): Dict;
  /** No facts remove the host's entry. */
  write(host: string, facts: Dict, signal?: AbortSignal): Promise<void>;
}

export class FactCache implements FactStore {
  /** Files of a later release, which are neither used nor replaced. */
  private readonly newer = new Set<string>();

  private constructor(
    private readonly folder: string,
    private readonly settings: Settings,
    private readonly warn: Warn,
  ) {}

  /** Undefined unless `fact_caching` is `jsonfile`. */
  static open(settings: Settings, warn: Warn): FactCache | undefined {
    if (settings.get('CACHE_PLUGIN') !== 'jsonfile') return undefined;
    const folder = settings.get('CACHE_PLUGIN_CONNECTION');
    if (folder) return new FactCache(folder, settings, warn);
    throw new UsageError('bad-setting', 'the jsonfile fact cache has no folder', {
      hint: 'Set fact_caching_connection.',
    });
  }

  /** From the later of our file and Ansible's. Empty if there is none, or it has expired. */
  read(host: string): Dict {
    const [ours, theirs] = [this.loadOurs(host), this.loadAnsibles(host)];
    const latest = theirs && (!ours || theirs.savedAt > ours.savedAt) ? theirs : ours;
    return latest?.facts ?? new Dict();
  }

  async write(host: string, facts: Dict): Promise<void> {
    const path = this.pathOf(host);
    if (this.newer.has(path)) return;
    try {
      if (facts.size === 0) return this.clear(host);
      makeLocalFolder(this.folder);
      const text = toJson(new Dict([[VERSION_KEY, VERSION], ...facts]), { indent: '    ' });
      // For its owner alone: facts include the environment, and whatever `cacheable` was used for.
      replaceFile(path, `${text}\n`);
    } catch (error) {
      this.warn({ code: 'fact-cache', message: `facts could not be cached in ${this.folder}: ${messageOf(error)}` });
    }
  }

  /** Ansible's file goes too, or its facts would come back in the next run. */
  private clear(host: string): void {
    rmSync(this.pathOf(host), { force: true });
    if (this.loadAnsibles(host)) rmSync(this.pathOf(SCHEMA_PREFIX + host));
  }

  private loadOurs(host: string): Saved | undefined {
    const path = this.pathOf(host);
    return this.load(path, (data) => {
      if (!(data instanceof Dict)) return data;
      if ((data.get(VERSION_KEY) ?? VERSION) !== VERSION) {
        this.newer.add(path);
        throw new Error('a newer release of runner wrote them, so the file is left as it is');
      }
      data.delete(VERSION_KEY);
      return data;
    });
  }

  private loadAnsibles(host: string): Saved | undefined {
    return this.load(this.pathOf(SCHEMA_PREFIX + host), unwrapFacts);
  }

  /** A broken file costs a warning and a fresh gathering. */
  private load(path: string, factsIn: (data: Value) => Value | undefined): Saved | undefined {
    const lifetime = this.settings.get('CACHE_PLUGIN_TIMEOUT') * 1000;
    try {
      const savedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
      if (savedAt === undefined || (lifetime > 0 && Date.now() - savedAt > lifetime)) return undefined;
      const facts = factsIn(parseJson(readFileSync(path, 'utf8')));
      if (facts === undefined) return undefined;
      if (!(facts instanceof Dict)) throw new Error('it is not a JSON object');
      return { facts, savedAt };
    } catch (error) {
      this.warn({ code: 'fact-cache', message: `the cached facts in ${path} are not used: ${messageOf(error)}` });
      return undefined;
    }
  }

  private pathOf(host: string): string {
    return join(this.folder, this.settings.get('CACHE_PLUGIN_PREFIX') + host.replaceAll('/', '%2F'));
  }
}
