// The JSON Schema of a module's arguments as a playbook spells them: before rendering and conversion.
import type { SchemaObject } from 'ajv';
import type { Arg, ArgSpecs } from '../sdk/args/arg.ts';
import { Data, type Returnable } from '../sdk/data.ts';
import type { Module } from '../sdk/module.ts';
import { parseBoolean } from '../values/boolean.ts';

/** A template, or the text of a `!vault` value. */
const COMPUTED = '\\{[{%#]|^\\s*\\$ANSIBLE_VAULT;';

export const ref = (name: string): SchemaObject => ({ $ref: `#/definitions/${name}` });

export function orComputed(...schemas: SchemaObject[]): SchemaObject {
  return { anyOf: [...schemas, ref('computed')] };
}

/** Unlike `anyOf`, this lets an editor complain in the terms of the one form that was meant. */
export function branch(test: SchemaObject, ifSo: SchemaObject, ifNot: SchemaObject = {}): SchemaObject {
  // oxlint-disable-next-line no-thenable -- JSON Schema's own word.
  return { if: test, then: ifSo, else: ifNot };
}

const anyCase = (words: string): string => words.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

/** What `ref` can name in every schema. */
export const BASIC_DEFINITIONS: Readonly<Record<string, SchemaObject>> = {
  computed: { type: ['string', 'null'], pattern: COMPUTED },
  flag: orComputed(
    { type: 'boolean' },
    { enum: [0, 1] },
    { type: 'string', pattern: `^(${anyCase('y|yes|on|1|true|t|n|no|off|0|false|f')})$` },
  ),
  number: orComputed({ type: ['number', 'boolean'] }, { type: 'string', pattern: '^\\s*[+-]?[0-9.]+%?\\s*$' }),
};

/** No argument is required: `args` and `module_defaults` can supply any. Text is `key=value` pairs or a template. */
export function writtenArgumentsSchema(module: Module): SchemaObject {
  const args =
    module.freeForm === undefined ? module.args : { ...module.args, _raw_params: module.args[module.freeForm]! };
  return {
    description: module.summary,
    ...fieldsSchema(args, module.extraArgs !== undefined),
    type: ['object', 'string', 'null', ...(module.freeForm === undefined ? [] : ['number', 'boolean'])],
  };
}

function fieldsSchema(specs: ArgSpecs, takesOthers: boolean): SchemaObject {
  const properties = Object.entries(specs).flatMap(([name, spec]) => {
    const fallback = spec.default === undefined ? {} : { default: Data.of(spec.default as Returnable).toPlain() };
    const schema = { description: spec.doc, ...fallback, ...valueSchema(spec) };
    return [name, ...(spec.aliases ?? [])].map((spelling) => [spelling, schema] as const);
  });
  return {
    type: ['object', 'string', 'null'],
    properties: Object.fromEntries(properties),
    patternProperties: { [COMPUTED]: true },
    additionalProperties: takesOthers,
  };
}

function valueSchema({ shape }: Arg): SchemaObject {
  switch (shape.kind) {
    case 'bool':
      return { allOf: [ref('flag')] };
    case 'int':
    case 'float':
      return { allOf: [ref('number')] };
    case 'choice':
      return orComputed({ enum: [...new Set(shape.choices.flatMap(spellingsOf))] });
    case 'list': {
      // One item may stand for a list, and so may text with commas.
      const item = valueSchema(shape.element);
      const single = [{ type: 'string', pattern: ',' }, item];
      return branch({ type: 'array' }, { type: 'array', items: item }, { anyOf: single });
    }
    case 'dict':
      return { type: ['object', 'string', 'null'] };
    case 'object':
      return fieldsSchema(shape.fields, false);
    case 'mode':
      return { type: ['string', 'integer', 'null'] };
    // These types accept any value.
    case 'string':
    case 'path':
    case 'data':
    case 'expression':
      return {};
  }
}

/** Without quotes, YAML reads some choices as booleans or numbers. */
function spellingsOf(choice: string): (string | boolean | number)[] {
  const flag = parseBoolean(choice);
  return [choice, ...(flag === undefined ? [] : [flag]), ...(/^\d+(\.\d+)?$/.test(choice) ? [Number(choice)] : [])];
}
