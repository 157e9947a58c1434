// Whether arguments fit a schema of `schema.ts`. Loading ajv and compiling a schema for each module would take a seventh
// of a short run, so ajv is asked only to say what is wrong.
import { isDeepStrictEqual } from 'node:util';

type Type = 'string' | 'boolean' | 'integer' | 'number' | 'array' | 'object';

/** The part of JSON Schema that the arguments of modules need. */
export interface ArgsSchema {
  readonly type?: Type;
  readonly enum?: readonly unknown[];
  readonly const?: unknown;
  readonly items?: ArgsSchema;
  readonly properties?: Readonly<Record<string, ArgsSchema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: false;
  readonly allOf?: readonly ArgsSchema[];
  readonly anyOf?: readonly ArgsSchema[];
  readonly not?: ArgsSchema;
  readonly if?: ArgsSchema;
  readonly else?: ArgsSchema;
}

export function fits(schema: ArgsSchema, data: unknown): boolean {
  const holds = (rule: ArgsSchema): boolean => fits(rule, data);
  const { type, items } = schema;
  if (type && !hasType(data, type)) return false;
  if (schema.enum?.includes(data) === false) return false;
  if (schema.const !== undefined && !isDeepStrictEqual(schema.const, data)) return false;
  if (items && Array.isArray(data) && !data.every((item) => fits(items, item))) return false;
  if (hasType(data, 'object') && !fieldsFit(schema, data as Record<string, unknown>)) return false;
  if (schema.allOf?.every(holds) === false || schema.anyOf?.some(holds) === false) return false;
  if (schema.not && holds(schema.not)) return false;
  return !schema.if || holds(schema.if) || holds(schema.else ?? {});
}

function hasType(data: unknown, type: Type): boolean {
  if (type === 'array') return Array.isArray(data);
  if (type === 'object') return typeof data === 'object' && data !== null && !Array.isArray(data);
  return type === 'integer' ? Number.isInteger(data) : typeof data === type;
}

function fieldsFit({ properties, required, additionalProperties }: ArgsSchema, data: Record<string, unknown>): boolean {
  if (required?.some((name) => data[name] === undefined)) return false;
  return (
    !properties ||
    Object.keys(data).every((name) =>
      Object.hasOwn(properties, name)
        ? data[name] === undefined || fits(properties[name]!, data[name])
        : additionalProperties !== false,
    )
  );
}
