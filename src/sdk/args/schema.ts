// The JSON Schema of a module's arguments once they have been converted.
import type { Module } from '../module.ts';
import type { Arg, ArgSpecs } from './arg.ts';
import type { ArgsSchema } from './fits.ts';

export function moduleSchema({ args, exclusive = [], oneOf = [] }: Module): ArgsSchema {
  const rules = [
    ...exclusive.flatMap(pairsOf).map((pair) => ({ not: { required: pair, properties: beyondDefaults(pair, args) } })),
    ...oneOf.map((names) => ({ anyOf: names.map((name) => ({ required: [name] })) })),
  ];
  return objectSchema(args, rules);
}

/** An argument that has its default does not count as given. */
function beyondDefaults(names: readonly string[], specs: ArgSpecs): Record<string, ArgsSchema> {
  const defaulted = names.filter((name) => specs[name]?.default !== undefined);
  return Object.fromEntries(defaulted.map((name) => [name, { not: { const: specs[name]!.default } }]));
}

function objectSchema(specs: ArgSpecs, otherRules: ArgsSchema[] = []): ArgsSchema {
  const entries = Object.entries(specs);
  const rules = [...entries.flatMap(([name, spec]) => requiredIfRule(name, spec)), ...otherRules];
  return {
    type: 'object',
    properties: Object.fromEntries(entries.map(([name, spec]) => [name, argSchema(spec)])),
    required: entries.filter(([, spec]) => spec.required).map(([name]) => name),
    additionalProperties: false,
    ...(rules.length > 0 && { allOf: rules }),
  };
}

function requiredIfRule(name: string, { requiredIf }: Arg): ArgsSchema[] {
  if (!requiredIf) return [];
  const properties = Object.entries(requiredIf).map(([other, values]) => [other, { enum: [values].flat() }] as const);
  const applies = { properties: Object.fromEntries(properties), required: Object.keys(requiredIf) };
  return [{ if: { not: applies }, else: { required: [name] } }];
}

function argSchema({ shape }: Arg): ArgsSchema {
  switch (shape.kind) {
    case 'string':
    case 'path':
    case 'mode':
      return { type: 'string' };
    case 'bool':
      return { type: 'boolean' };
    case 'int':
      return { type: 'integer' };
    case 'float':
      return { type: 'number' };
    case 'choice':
      return { enum: shape.choices };
    case 'list':
      return { type: 'array', items: argSchema(shape.element) };
    case 'dict':
      return { type: 'object' };
    case 'object':
      return objectSchema(shape.fields);
    case 'data':
    case 'expression':
      return {};
  }
}

function pairsOf(names: readonly string[]): string[][] {
  return names.flatMap((first, index) => names.slice(index + 1).map((second) => [first, second]));
}
