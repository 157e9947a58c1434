// A module's manual as `ansible-doc --json` lays it out, which editors and AWX read.
import type { Arg, ArgShape, ArgSpecs } from '../sdk/args/arg.ts';
import { remarksOn, titleOf, type NamedModule } from './manual.ts';

const TYPES: Readonly<Record<ArgShape['kind'], string>> = {
  string: 'str',
  path: 'path',
  mode: 'raw',
  bool: 'bool',
  int: 'int',
  float: 'float',
  dict: 'dict',
  object: 'dict',
  data: 'raw',
  expression: 'raw',
  choice: 'str',
  list: 'list',
};

export function ansibleDocOf(named: NamedModule): object {
  const { module, path } = named;
  const returns = Object.entries(module.returns ?? {}).map(([name, description]) => [name, { description }]);
  return {
    doc: {
      module: titleOf(named),
      short_description: module.summary,
      description: [module.summary],
      filename: path,
      notes: remarksOn(module),
      options: optionsOf(module.args),
    },
    examples: module.example ?? null,
    metadata: null,
    return: Object.fromEntries(returns) as object,
  };
}

function optionsOf(specs: ArgSpecs): object {
  return Object.fromEntries(Object.entries(specs).map(([name, spec]) => [name, optionOf(spec)]));
}

function optionOf({ shape, doc, required, default: fallback, aliases }: Arg): object {
  const inner = shape.kind === 'list' ? shape.element.shape : shape;
  return {
    description: doc === undefined ? [] : [doc],
    type: TYPES[shape.kind],
    elements: shape.kind === 'list' ? TYPES[inner.kind] : undefined,
    required,
    default: fallback,
    aliases,
    choices: inner.kind === 'choice' ? inner.choices : undefined,
    suboptions: inner.kind === 'object' ? optionsOf(inner.fields) : undefined,
  };
}
