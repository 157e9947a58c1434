// What callbacks may read of a run's inventory and variables, and the changes to them that runner follows.
import type { Warn } from '../../errors/error.ts';
import { flatten } from '../../inventory/flatten.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import type { Play } from '../../project/model.ts';
import { Template } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, DictView, PyObject, type Value } from '../../values/value.ts';
import type { PlayVariables } from '../../vars/play-variables.ts';
import type { RunVariables } from '../../vars/run-variables.ts';
import { textOf } from '../plugins/python-call.ts';
import { VariableMasker } from './masking.ts';

export interface StartedPlay {
  readonly id: number;
  readonly play: Play;
  readonly variables: PlayVariables;
}

export const TRUST = 'If it needs the real values, name it in runner.trusted_callbacks.';

export class RunAccess {
  /** The plugins that have been given a masked value. */
  readonly masked = new Set<string>();
  private readonly plays = new Map<number, StartedPlay>();
  private latest: StartedPlay | undefined;

  constructor(
    private readonly run: RunVariables,
    private readonly limit: (hosts: readonly string[]) => string[],
    private readonly warn: Warn,
  ) {}

  private get inventory(): Inventory {
    return this.run.inventory;
  }

  add(started: StartedPlay): void {
    this.plays.set(started.id, (this.latest = started));
  }

  answer(question: Dict): Value {
    const { inventory } = this;
    const name = textOf(question, 'name');
    switch (question.get('do')) {
      case 'groups':
        return inventory.groups();
      case 'group': {
        const { hosts = [], children = [], priority = 1 } = inventory.describeGroup(name) ?? {};
        return Dict.of({ hosts, children, priority: BigInt(priority), members: inventory.groups().get(name) ?? [] });
      }
      case 'host':
        return Dict.of({ exists: inventory.has(name), groups: ['all', ...inventory.groupNames(name)] });
      case 'match': {
        const hosts = inventory.match([question.get('pattern') ?? 'all'].flat().map(toText));
        return question.get('limited') === true ? this.limit(hosts) : hosts;
      }
      case 'variables':
        return this.maskedFor(
          question,
          this.variables(
            this.plays.get(Number(question.get('play')))!,
            (question.get('host') as string | null) ?? undefined,
          ),
        );
      default:
        return this.maskedFor(question, this.ownVariables(textOf(question, 'kind'), question.get('owner') ?? null));
    }
  }

  /** `origin` is what `runner explain` and errors call the source of the variables. */
  apply(change: Dict, origin: string): void {
    const [kind, owner, name] = [textOf(change, 'kind'), textOf(change, 'owner'), textOf(change, 'name')];
    const value = change.get('value') ?? null;
    if (kind === 'environment') process.env[name] = toText(value);
    else if (kind === 'priority') this.inventory.setPriority(owner, Number(value));
    else if (kind === 'play') {
      const { vars } = this.plays.get(Number(owner))!.play;
      vars.set(name, withOriginals(value, vars.get(name)));
    } else if (kind === 'host' || kind === 'group') {
      const seen = this.latest && this.variables(this.latest, kind === 'host' ? owner : undefined).get(name);
      this.inventory.setVariables(kind, owner, { origin, values: new Dict([[name, withOriginals(value, seen)]]) });
    }
  }

  private maskedFor(question: Dict, variables: Dict): Value {
    const { settings, templates } = this.run;
    const plugin = textOf(question, 'plugin');
    if (question.get('trusted') === true || settings.get('RUNNER_SHOW_SECRETS')) return variables;
    const onMasked = (name: string): void => {
      if (this.masked.has(plugin)) return;
      this.masked.add(plugin);
      const message = `${plugin ? `the callback "${plugin}"` : 'a callback'} gets secret variables masked, such as ${name}`;
      this.warn({ code: 'masked-variable', message, hint: TRUST });
    };
    return new VariableMasker(templates.secrets, onMasked).mask(variables);
  }

  /** As in Ansible, they are not rendered. */
  private variables({ play, variables }: StartedPlay, host: string | undefined): Dict {
    const scope = variables.scope(play.context, host);
    const view: Dict = new DictView(
      () => [...scope.names(), 'hostvars', 'vars'],
      (name) => (name === 'vars' ? view : scope.find(name)?.value),
    );
    return view;
  }

  private ownVariables(kind: string, owner: Value): Dict {
    if (kind === 'play') return this.plays.get(Number(owner))!.play.vars;
    const layers =
      kind === 'host' || kind === 'group' ? this.inventory.sourceLayers(kind, toText(owner)) : this.run.extraVars;
    return flatten(
      layers.map(({ values }) => values),
      this.run.settings,
    );
  }
}

/** A value that a plugin has copied comes back as plain data. Its unchanged parts get back their position and their secrecy. */
function withOriginals(value: Value, original: Value | undefined): Value {
  if (value instanceof Dict && original instanceof Dict)
    return new Dict(value.entries().map(([key, item]) => [key, withOriginals(item, original.get(key))]));
  if (Array.isArray(value) && Array.isArray(original))
    return value.map((item, at) => withOriginals(item, original[at]));
  if (original instanceof Template)
    return value instanceof Template && value.source === original.source ? original : value;
  return original instanceof PyObject && original.plain?.() === value ? original : value;
}
