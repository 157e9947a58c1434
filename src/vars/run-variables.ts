// The variables that last for the whole run.
import type { Settings } from '../config/settings.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { Layer } from '../inventory/layer.ts';
import type { TemplateEnvironment } from '../template/plugins.ts';
import { Dict } from '../values/value.ts';
import type { FactStore } from './fact-cache.ts';
import { HostMemory, type Undo } from './host-memory.ts';
import type { RunFacts } from './magic.ts';
import type { Slice } from './slice.ts';

export interface RunVariablesOptions extends RunFacts {
  readonly extraVars: readonly Layer[];
  readonly templates: TemplateEnvironment;
  readonly factCache: FactStore | undefined;
  readonly slice?: Slice | undefined;
}

type RecallFacts = (host: string, read: () => Dict) => Dict;

export class RunVariables implements RunFacts {
  readonly settings: Settings;
  /** Replaced by `meta: refresh_inventory`. */
  inventory: Inventory;
  readonly check: boolean;
  readonly limit: string | undefined;
  readonly extraVars: readonly Layer[];
  readonly templates: TemplateEnvironment;
  readonly slice: Slice | undefined;
  /** Whether new facts go into the fact cache. */
  keepsFacts = true;
  private readonly factCache: FactStore | undefined;
  private readonly memories = new Map<string, HostMemory>();
  private recall: RecallFacts = (_, read) => read();

  constructor(options: RunVariablesOptions) {
    this.settings = options.settings;
    this.inventory = options.inventory;
    this.check = options.check;
    this.limit = options.limit;
    this.extraVars = options.extraVars;
    this.templates = options.templates;
    this.factCache = options.factCache;
    this.slice = options.slice;
  }

  memoryOf(name: string): HostMemory {
    const host = this.inventory.ownName(name);
    let memory = this.memories.get(host);
    if (!memory) {
      const { factCache } = this;
      const cached = factCache ? this.recall(host, () => factCache.read(host)) : new Dict();
      memory = new HostMemory(cached, this.settings.get('INJECT_FACTS_AS_VARS'));
      this.memories.set(host, memory);
    }
    return memory;
  }

  /** Lets the journal keep what each host starts with from the fact cache, and give the same to a resume. */
  recallCachedFacts(recall: RecallFacts): void {
    this.recall = recall;
    if (this.factCache) for (const [host, memory] of this.memories) memory.setFacts(recall(host, () => memory.facts));
  }

  async addFacts(host: string, facts: Dict, signal?: AbortSignal): Promise<Undo> {
    const before = this.memoryOf(host).facts;
    await this.replaceFacts(host, new Dict([...before, ...facts]), signal);
    return () => this.replaceFacts(host, before, signal);
  }

  /** `signal` gives up writing them to the fact cache. */
  async replaceFacts(host: string, facts: Dict, signal?: AbortSignal): Promise<void> {
    this.memoryOf(host).setFacts(facts);
    if (this.keepsFacts) await this.factCache?.write(this.inventory.ownName(host), facts, signal);
  }
}
