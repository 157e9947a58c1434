// What a run has learnt about one host.
import { mergeValues } from '../inventory/flatten.ts';
import type { Layer } from '../inventory/layer.ts';
import { toText } from '../values/print.ts';
import { PartlyKnown, type Unknown } from '../values/unknown.ts';
import { Dict, DictView, type Value } from '../values/value.ts';

/** A host must not be able to redirect its own connection, so facts with these names are dropped. */
const CONNECTION_VARIABLE =
  /^ansible_(host|port|user|pass(word)?|connection|private_key.*|timeout|executable|pipelining|remote_tmp|async_dir|rsync_path|playbook_python|facts|(become|sudo|su|doas|shell)(_.*)?|(ssh|scp|sftp|paramiko|winrm|docker|podman|kubectl|chroot)_(?!host_key_.*_public).*|host_key_checking|.*_interpreter)$/;

export function isConnectionVariable(name: string): boolean {
  return CONNECTION_VARIABLE.test(name);
}

/** Takes a change back. */
export type Undo = () => unknown;

type Finish = (value: Value) => Value;

/** Variables whose values are finished only when first read. A loop that adds to a list stores many that never are. */
class LazyVariables extends Dict {
  readonly tainted = new Set<string>();
  private readonly unfinished = new Map<Value, Finish>();

  override get(name: Value): Value | undefined {
    const finish = this.unfinished.get(name);
    if (finish) this.put(name, finish(super.get(name)!));
    return super.get(name);
  }

  private put(name: Value, value: Value | undefined, finish?: Finish): Undo {
    const [before, finishBefore] = [super.get(name), this.unfinished.get(name)];
    if (value === undefined) this.delete(name);
    else this.set(name, value);
    if (finish) this.unfinished.set(name, finish);
    else this.unfinished.delete(name);
    return () => void this.put(name, before, finishBefore);
  }

  store(name: string, value: Value, tainted: boolean, finish?: Finish): Undo {
    const wasTainted = this.tainted.has(name);
    const mark = (taints: boolean): unknown => (taints ? this.tainted.add(name) : this.tainted.delete(name));
    const undo = this.put(name, value, finish);
    mark(tainted);
    return () => {
      mark(wasTainted);
      undo();
    };
  }
}

export class HostMemory {
  /** Rises whenever the facts change. */
  version = 0;
  /** By the names that modules gave them. Replaced on change, since templates may hold on to it. */
  facts: Dict;
  private namespaced: Dict | undefined;
  /** In a plan, what stands for any fact that is not listed. */
  private otherFacts: Unknown | undefined;
  private readonly included = new LazyVariables();
  private readonly runtime = new LazyVariables();

  readonly factsLayer: Layer;
  /** From `include_vars`, then from `set_fact` and `register`. */
  readonly runtimeLayers: readonly Layer[] = [
    { origin: 'include_vars', values: this.included, tainted: this.included.tainted },
    { origin: 'set_fact or register', values: this.runtime, tainted: this.runtime.tainted, isSetFact: true },
  ];

  constructor(cachedFacts: Dict, injectsFacts: boolean) {
    this.facts = cachedFacts;
    const isVisible = (name: string): boolean => injectsFacts || name === 'ansible_local';
    const names = (): string[] => ['ansible_facts', ...this.facts.keys().map(toText).filter(isVisible)];
    const read = (name: string): Value | undefined => {
      if (name === 'ansible_facts') return (this.namespaced ??= this.namespacedFacts());
      return isVisible(name) ? this.facts.get(name) : undefined;
    };
    this.factsLayer = { origin: 'facts', values: new DictView(names, read), tainted: true };
  }

  /** By `gather_facts`: as in Ansible, `setup` alone does not count. */
  get hasGatheredFacts(): boolean {
    return this.facts.has('_ansible_facts_gathered');
  }

  setFacts(facts: Dict): void {
    this.facts = facts;
    this.namespaced = undefined;
    this.version++;
  }

  doubtOtherFacts(unknown: Unknown): void {
    this.otherFacts = unknown;
    this.setFacts(this.facts);
  }

  private namespacedFacts(): Dict {
    const facts = withoutPrefix(this.facts);
    return this.otherFacts ? new PartlyKnown(facts, this.otherFacts, new Set()) : facts;
  }

  /** `merges` is for `hash_behaviour = merge`, which joins the dicts of several `include_vars` but not of `set_fact`. */
  include(variables: Dict, merges: boolean, tainted = false): Undo {
    const { included } = this;
    const undos = variables
      .entries()
      .map(([name, value]) =>
        merges
          ? included.store(
              toText(name),
              mergeValues(included.get(name), value),
              tainted || included.tainted.has(toText(name)),
            )
          : included.store(toText(name), value, tainted),
      );
    return () => undos.forEach((undo) => undo());
  }

  /** `finish` gives what readers get in place of the value. */
  set(name: string, value: Value, tainted: boolean, finish?: Finish): Undo {
    return this.runtime.store(name, value, tainted, finish);
  }
}

function withoutPrefix(facts: Dict): Dict {
  return new Dict(Array.from(facts, ([name, value]) => [toText(name).replace(/^ansible_(?!local$)/, ''), value]));
}
