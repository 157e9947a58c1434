// What the manual says of a module, taken from its declaration. `text.ts` and `markdown.ts` lay it out.
import type { Arg, ArgShape, ArgSpecs } from '../sdk/args/arg.ts';
import { Data, type Returnable } from '../sdk/data.ts';
import type { Module } from '../sdk/module.ts';

/** A module with every name that leads to it: fully qualified for ours, the file's for a project's own. */
export interface NamedModule {
  readonly names: readonly string[];
  readonly module: Module;
  /** The file of one of the project's own. */
  readonly path?: string | undefined;
}

export interface ArgumentRow {
  /** A field of a dict is `outer.inner`. */
  readonly name: string;
  readonly type: string;
  readonly doc: string;
  /** Whole sentences: whether it is required, its choices, default and aliases. Code is between backticks. */
  readonly facts: readonly string[];
}

export function shortName(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}

/** The module's name in a list: its declared name, if a playbook can use that. */
export function titleOf({ names, module }: NamedModule): string {
  return names.map(shortName).includes(module.name) ? module.name : shortName(names[0]!);
}

/** One item for each module, however many names it has, in alphabetical order. */
export function gather(
  loaded: readonly (readonly [name: string, module: Module, path?: string | undefined])[],
): NamedModule[] {
  const byModule = new Map<Module, NamedModule>();
  for (const [name, module, path] of loaded) {
    byModule.set(module, { module, path, names: [...(byModule.get(module)?.names ?? []), name] });
  }
  return [...byModule.values()].sort((one, other) => (titleOf(one) < titleOf(other) ? -1 : 1));
}

export function argumentRows(specs: ArgSpecs, within = ''): ArgumentRow[] {
  return Object.entries(specs).flatMap(([name, spec]) => {
    const shape = innermost(spec.shape);
    const row = { name: within + name, type: typeWords(spec.shape), doc: spec.doc ?? '', facts: factsOf(spec) };
    return [row, ...(shape.kind === 'object' ? argumentRows(shape.fields, `${row.name}.`) : [])];
  });
}

/** The rules that span several arguments, and the module's own notes. */
export function remarksOn(module: Module): string[] {
  const { freeForm, extraArgs, exclusive = [], oneOf = [], notes = [] } = module;
  return [
    ...(freeForm === undefined ? [] : [`Text after the module's name is ${code(freeForm)}.`]),
    ...(extraArgs === undefined ? [] : [extraArgs]),
    ...oneOf.map((names) => `It needs one of ${codes(names)}.`),
    ...exclusive.map((names) => `It takes at most one of ${codes(names)}.`),
    ...(module.once ? ['It runs for the first host only.'] : []),
    ...notes,
  ];
}

function innermost(shape: ArgShape): ArgShape {
  return shape.kind === 'list' ? innermost(shape.element.shape) : shape;
}

const TYPE_WORDS = {
  string: 'text',
  path: 'path',
  mode: 'mode',
  bool: 'boolean',
  int: 'integer',
  float: 'number',
  dict: 'dict',
  object: 'dict',
  data: 'any',
  expression: 'expression',
  choice: 'choice',
};

function typeWords(shape: ArgShape): string {
  return shape.kind === 'list' ? `list of ${typeWords(shape.element.shape)}` : TYPE_WORDS[shape.kind];
}

function factsOf({ shape, required, requiredIf, default: fallback, aliases = [], secret }: Arg): string[] {
  const inner = innermost(shape);
  const conditions = Object.entries(requiredIf ?? {}).map(
    ([other, values]) => `${code(other)} is ${[values].flat().map(spell).join(' or ')}`,
  );
  return [
    ...(required ? ['Required.'] : []),
    ...(conditions.length > 0 ? [`Required when ${conditions.join(' and ')}.`] : []),
    ...(inner.kind === 'choice' ? [`Choices: ${inner.choices.map(spell).join(', ')}.`] : []),
    ...(fallback === undefined ? [] : [`Default: ${spell(fallback)}.`]),
    ...(aliases.length > 0 ? [`${aliases.length > 1 ? 'Aliases' : 'Alias'}: ${codes(aliases)}.`] : []),
    ...(secret ? ['Masked in output.'] : []),
  ];
}

function spell(value: unknown): string {
  return code(typeof value === 'string' && /^[!-~]+$/.test(value) ? value : Data.of(value as Returnable).toJson());
}

function code(text: string): string {
  return `\`${text}\``;
}

function codes(names: readonly string[]): string {
  return names.map(code).join(', ');
}
