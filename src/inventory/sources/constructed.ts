// The `constructed` source: variables and groups computed from the hosts that earlier sources gave.
import type { Settings } from '../../config/settings.ts';
import { resultOrError, RunnerError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import type { Templar } from '../../template/templar.ts';
import type { Variables } from '../../template/variables.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { compareText, truthy } from '../../values/compare.ts';
import { Template } from '../../values/markers.ts';
import { keySpan, spanOf, valueSpan } from '../../values/positions.ts';
import { repr, toText, typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { inTurn } from '../../waiting/in-turn.ts';
import { shortName } from '../address.ts';
import { invalidInventory, locatedDict, safeGroupName, type Builder, type LocatedEntry } from '../builder.ts';
import { flatten } from '../flatten.ts';
import type { Group, InventoryHost } from '../graph.ts';
import type { Precedence } from '../precedence.ts';

export interface ConstructContext {
  readonly precedence: Precedence;
  readonly settings: Settings;
  readonly templates: (variables: Variables) => Templar;
  readonly signal?: AbortSignal | undefined;
  readonly extraVariables?: readonly Dict[] | undefined;
}

const OPTIONS = [
  'plugin',
  'strict',
  'compose',
  'groups',
  'keyed_groups',
  'leading_separator',
  'use_extra_vars',
  'use_vars_plugins',
];

export async function construct(configuration: Dict, builder: Builder, context: ConstructContext): Promise<void> {
  for (const key of configuration.keys().map(toText)) {
    if (OPTIONS.includes(key)) continue;
    const [at, hint] = [keySpan(configuration, key), didYouMean(key, OPTIONS)];
    builder.warn({ code: 'unknown-option', message: `constructed has no option "${key}"`, at, hint });
  }
  builder.tainted = true;
  const construction = new Construction(configuration, builder, context);
  for (const host of builder.graph.hosts.values()) await construction.apply(host);
}

class Construction {
  private readonly composed: Dict;
  private readonly conditions: Dict;
  private readonly keyed: Dict[];
  private readonly inTurn = inTurn();

  constructor(
    private readonly configuration: Dict,
    private readonly builder: Builder,
    private readonly context: ConstructContext,
  ) {
    this.composed = this.mapping('compose');
    this.conditions = this.mapping('groups');
    const keyed = configuration.get('keyed_groups') ?? [];
    if (
      !Array.isArray(keyed) ||
      !keyed.every((entry) => entry instanceof Dict) ||
      !keyed.every((entry) => entry.has('key'))
    ) {
      throw invalidInventory(
        'keyed_groups must be a list of mappings, each with a "key"',
        valueSpan(configuration, 'keyed_groups'),
      );
    }
    const clash = keyed.find((entry) =>
      ['default_value', 'trailing_separator'].every((key) => (entry.get(key) ?? null) !== null),
    );
    if (clash) throw invalidInventory('default_value and trailing_separator cannot both be given', spanOf(clash));
    this.keyed = keyed;
  }

  /** Composed variables do not see each other, but the groups see them all. */
  async apply(host: InventoryHost): Promise<void> {
    const templarNow = (): Promise<Templar> => this.inTurn(() => this.templarFor(host), this.context.signal);
    const before = await templarNow();
    const entries: LocatedEntry[] = [];
    for (const name of this.composed.keys()) {
      const value = await this.attempt(host, () => evaluate(before, this.composed, name));
      if (value !== undefined) entries.push([toText(name), value, valueSpan(this.composed, name)]);
    }
    this.builder.hostVariables(host, locatedDict(entries), `constructed for ${host.name}`);

    const templar = entries.length > 0 ? await templarNow() : before;
    for (const [name, condition] of this.conditions) {
      const at = valueSpan(this.conditions, name);
      if (await this.attempt(host, () => templar.firstFalse([condition], at) === undefined))
        this.join(host, toText(name));
    }
    for (const entry of this.keyed) await this.addKeyedGroups(host, entry, templar);
  }

  private async addKeyedGroups(host: InventoryHost, entry: Dict, templar: Templar): Promise<void> {
    const key = await this.attempt(host, () => evaluate(templar, entry, 'key'));
    if (key === undefined) return;
    const [prefix, separator] = [toText(entry.get('prefix') ?? ''), toText(entry.get('separator') ?? '_')];
    const names = namesFrom(key, entry, separator);
    if (names === undefined && this.flag('strict', false)) {
      throw invalidInventory(
        `this key is empty for the host ${host.name}`,
        valueSpan(entry, 'key'),
        'Give a default_value.',
      );
    }
    if (!names?.length) return;
    const parent = await this.attempt(host, () => templar.render(entry.get('parent_group') ?? null));
    if (parent === undefined) return;
    const lead = prefix === '' && !this.flag('leading_separator', true) ? '' : prefix + separator;
    for (const name of names) {
      const group = this.join(host, lead + name);
      if (truthy(parent))
        this.builder.addChild(this.builder.group(safeGroupName(toText(parent))), group, () => spanOf(entry));
    }
  }

  private join(host: InventoryHost, name: string): Group {
    const group = this.builder.group(safeGroupName(name));
    this.builder.graph.addMember(group, host);
    return group;
  }

  private templarFor(host: InventoryHost): Templar {
    const { graph } = this.builder;
    const { precedence, settings, templates, extraVariables = [] } = this.context;
    const own = graph.groupsOf(host);
    // As in Ansible, a group with no parent is not yet under `all`, so its hosts do not see the variables of `all`.
    const underAll = host.groups.has(graph.all) || own.some(({ parents }) => parents.has(graph.all));
    const groups = underAll ? [graph.all, ...own] : own;
    const withFiles = this.flag('use_vars_plugins', false);
    const layers = [
      ...groups.flatMap((group) => group.layers),
      ...(withFiles ? precedence.inventoryLayers('all', 'group_vars', groups) : []),
      ...host.layers,
      ...(withFiles ? precedence.inventoryLayers('all', 'host_vars', [host]) : []),
    ];
    const magic = Dict.of({
      inventory_hostname: host.name,
      inventory_hostname_short: shortName(host.name),
      group_names: own.map(({ name }) => name).sort(compareText),
    });
    const extra = this.flag('use_extra_vars', settings.get('INVENTORY_USE_EXTRA_VARS')) ? extraVariables : [];
    const all = flatten([...layers.map(({ values }) => values), magic, ...extra], settings);
    return templates({
      // An earlier source may have taken any of these from a cloud's tags.
      find: (name) => (all.has(name) ? { value: all.get(name)!, tainted: true } : undefined),
      names: () => all.keys().map(toText),
    });
  }

  /** Unless the source is strict, an expression that fails for a host does not apply to it. */
  private async attempt<Result>(host: InventoryHost, work: () => Result): Promise<Result | undefined> {
    const result = await this.inTurn(() => resultOrError(work), this.context.signal);
    if (!(result instanceof RunnerError)) return result;
    if (this.flag('strict', false))
      throw invalidInventory(`for the host ${host.name}: ${result.message}`, result.at, result.hint);
    // A syntax error or an unknown plugin would fail for every host, so it is worth a warning.
    if (/syntax|^unknown-/.test(result.code)) this.builder.warn(result);
    return undefined;
  }

  private flag(name: string, fallback: boolean): boolean {
    const value = parseBoolean(this.configuration.get(name) ?? fallback);
    if (value === undefined)
      throw invalidInventory(`${name} must be true or false`, valueSpan(this.configuration, name));
    return value;
  }

  private mapping(name: string): Dict {
    const value = this.configuration.get(name) ?? new Dict();
    if (value instanceof Dict) return value;
    throw invalidInventory(`${name} must map names to expressions`, valueSpan(this.configuration, name));
  }
}

function evaluate(templar: Templar, parent: Dict, key: Value): Value {
  const expression = parent.get(key) ?? null;
  const isText = typeof expression === 'string' || expression instanceof Template;
  return isText ? templar.evaluate(expression, valueSpan(parent, key)) : expression;
}

/** The names that a key gives, before their prefix. Undefined if the key is empty and there is no default. */
function namesFrom(key: Value, entry: Dict, separator: string): string[] | undefined {
  const fallback = entry.get('default_value') ?? null;
  const named = (value: Value): string =>
    toText((value === '' || value === null) && fallback !== null ? fallback : value);
  if (Array.isArray(key)) return key.map(named);
  if (key instanceof Dict) {
    const trailing = entry.get('trailing_separator') !== false;
    return key
      .entries()
      .map(([name, value]) => toText(name) + (value === '' && !trailing ? '' : separator + named(value)));
  }
  if (!truthy(key)) return (key === '' || key === null) && fallback !== null ? [named(key)] : undefined;
  if (typeof key === 'string') return [key];
  const message = `a group cannot be named after the ${typeName(key)} ${repr(key)}`;
  throw invalidInventory(message, valueSpan(entry, 'key'), 'Add "| string" to the key.');
}
