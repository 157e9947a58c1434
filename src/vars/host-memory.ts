// What a run has learnt about one host.
import { toText } from '../values/print.ts';
import { Dict, DictView, type Value } from '../values/value.ts';
import type { Layer } from '../inventory/layer.ts';

/** A host must not be able to redirect its own connection, so facts with these names are dropped. */
const CONNECTION_VARIABLE =
  /^ansible_(host|port|user|pass(word)?|connection|private_key.*|timeout|executable|pipelining|remote_tmp|async_dir|rsync_path|playbook_python|facts|(become|sudo|su|doas|shell)(_.*)?|(ssh|scp|sftp|paramiko|winrm|docker|podman|kubectl|chroot)_(?!host_key_.*_public).*|host_key_checking|.*_interpreter)$/;

export function isConnectionVariable(name: string): boolean {
  return CONNECTION_VARIABLE.test(name);
}

export class HostMemory {
  /** Rises with every change. */
  version = 0;
  /** By the names that modules gave them. Replaced on change, since templates may hold on to it. */
  facts: Dict;
  private namespaced: Dict | undefined;
  private readonly included = new Dict();
  private readonly runtime = new Dict();
  private readonly taintedNames = new Set<string>();

  readonly factsLayer: Layer;
  /** From `include_vars`, then from `set_fact` and `register`. */
  readonly runtimeLayers: readonly Layer[] = [
    { origin: 'include_vars', values: this.included },
    { origin: 'set_fact or register', values: this.runtime, tainted: this.taintedNames },
  ];

  constructor(cachedFacts: Dict, injectsFacts: boolean) {
    this.facts = cachedFacts;
    const isVisible = (name: string): boolean => injectsFacts || name === 'ansible_local';
    const names = (): string[] => ['ansible_facts', ...this.facts.keys().map(toText).filter(isVisible)];
    const read = (name: string): Value | undefined => {
      if (name === 'ansible_facts') return (this.namespaced ??= withoutPrefix(this.facts));
      return isVisible(name) ? this.facts.get(name) : undefined;
    };
    this.factsLayer = { origin: 'facts', values: new DictView(names, read), tainted: true };
  }

  get hasGatheredFacts(): boolean {
    return this.facts.has('module_setup');
  }

  setFacts(facts: Dict): void {
    this.facts = facts;
    this.namespaced = undefined;
    this.version++;
  }

  include(variables: Dict): void {
    for (const [name, value] of variables) this.included.set(name, value);
    this.version++;
  }

  set(name: string, value: Value, tainted: boolean): void {
    this.runtime.set(name, value);
    if (tainted) this.taintedNames.add(name);
    else this.taintedNames.delete(name);
    this.version++;
  }
}

function withoutPrefix(facts: Dict): Dict {
  return new Dict(Array.from(facts, ([name, value]) => [toText(name).replace(/^ansible_(?!local$)/, ''), value]));
}
