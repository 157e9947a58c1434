// Checks converted arguments with ajv, and puts its findings into a playbook author's terms.
import type { Ajv, ErrorObject } from 'ajv';
import { RunnerError, type ErrorDetails } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { repr, toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { toValue, type Returnable } from '../data.ts';
import type { Module } from '../module.ts';
import { fits, type ArgsSchema } from './fits.ts';
import { moduleSchema } from './schema.ts';

/** Something that a module lacks, such as `the argument "owner"`. */
export interface Gap {
  readonly what: string;
  readonly at?: Span | undefined;
  /** A question about the name that was meant, if it looks misspelt. */
  readonly suggestion?: string | undefined;
}

export class ArgumentError extends RunnerError {
  /** Ansible's words for it, which a playbook may look for in `msg`. */
  keyPhrase?: string | undefined;
  /** Set for a name or a choice that the module does not have, which a fuller one might. */
  gap?: Gap | undefined;
}

/** Where an argument's name or value was written. */
export type ArgumentPlaces = (name: string, part: 'key' | 'value') => Span | undefined;

let ajv: Promise<Ajv> | undefined;
const schemas = new WeakMap<Module, ArgsSchema>();

async function loadAjv(): Promise<Ajv> {
  const library = await import('ajv');
  // The schemas are generated, so checking them and optimising their code would only slow the start.
  const options = { meta: false, validateSchema: false, strict: false, code: { optimize: false } };
  return new library.default.Ajv({ ...options, allErrors: true, verbose: true, messages: false });
}

/** Everything that is wrong with the arguments, the likeliest cause first. */
export async function findArgumentErrors(
  module: Module,
  args: object,
  places: ArgumentPlaces,
): Promise<ArgumentError[]> {
  const schema = remember(schemas, module, () => moduleSchema(module));
  if (fits(schema, args)) return [];
  // ajv keeps what it has compiled for each schema.
  const validate = (await (ajv ??= loadAjv())).compile(schema);
  if (validate(args)) return [];
  // A misspelt name also looks like a missing argument, so it goes first, and then a wrong choice. `anyOf` speaks for its branches.
  const findings = validate.errors!.filter(
    ({ keyword, schemaPath }) => keyword !== 'if' && !schemaPath.includes('/anyOf/'),
  );
  findings.sort((one, other) => rankOf(one) - rankOf(other));
  return findings.map((finding) =>
    Object.assign(explain(module, finding, places), { keyPhrase: keyPhraseOf(module, args, finding) }),
  );
}

function rankOf({ keyword }: ErrorObject): number {
  return keyword === 'additionalProperties' ? 0 : keyword === 'enum' ? 1 : 2;
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  array: 'a list',
  object: 'a dict',
};

function explain(module: Module, finding: ErrorObject, places: ArgumentPlaces): ArgumentError {
  const path = finding.instancePath.split('/').slice(1);
  const params = finding.params as Readonly<Record<string, string>>;
  const named = (name?: string): string => `"${[...path, ...(name ? [name] : [])].join('.')}"`;
  const listHint = `Run "runner doc ${module.name}" to list its arguments.`;
  const error = (code: string, complaint: string, details: ErrorDetails = {}): ArgumentError =>
    new ArgumentError(code, `${module.name} ${complaint}`, {
      at: path[0] === undefined ? details.at : places(path[0], 'value'),
      hint: details.hint ?? listHint,
    });

  switch (finding.keyword) {
    case 'additionalProperties': {
      const name = params.additionalProperty!;
      const hint = didYouMean(name, Object.keys(finding.parentSchema!.properties as object));
      const unknown = error('unknown-argument', `has no argument ${named(name)}`, { at: places(name, 'key'), hint });
      return Object.assign(unknown, { gap: { what: `the argument ${named(name)}`, at: unknown.at, suggestion: hint } });
    }
    case 'required': {
      const name = params.missingProperty!;
      const conditions = path.length === 0 ? Object.entries(module.args[name]?.requiredIf ?? {}) : [];
      const reasons = conditions.map(([other, values]) => `${other} is ${[values].flat().join(' or ')}`).join(' and ');
      return error('missing-argument', `needs the argument ${named(name)}${reasons && ` when ${reasons}`}`);
    }
    case 'anyOf': {
      const names = (finding.schema as { required: string[] }[]).map(({ required }) => named(required[0]));
      return error('missing-argument', `needs one of the arguments ${names.join(', ')}`);
    }
    case 'not': {
      const [first, second] = (finding.schema as { required: [string, string] }).required;
      const details = { at: places(second, 'key'), hint: 'Remove one of them.' };
      return error('conflicting-arguments', `cannot take both ${named(first)} and ${named(second)}`, details);
    }
    case 'enum': {
      const choices = finding.schema as string[];
      const suggestion = didYouMean(String(finding.data), choices);
      const what = `${describe(finding.data)} for ${named()}`;
      const hint = suggestion ?? `It must be one of: ${choices.join(', ')}.`;
      const wrong = error('bad-argument', `cannot take ${what}`, { hint });
      return Object.assign(wrong, { gap: { what, at: wrong.at, suggestion } });
    }
    default:
      return error('bad-argument', `needs ${TYPE_WORDS[params.type!]} for ${named()}, not ${describe(finding.data)}`);
  }
}

function keyPhraseOf(
  { name, args }: Module,
  given: object,
  { keyword, params, schema, instancePath }: ErrorObject,
): string | undefined {
  const { additionalProperty, missingProperty } = params as Readonly<Record<string, string>>;
  if (keyword === 'additionalProperties') return `Unsupported parameters for (${name}) module: ${additionalProperty}`;
  const [other] = Object.keys(args[missingProperty ?? '']?.requiredIf ?? {});
  if (other) {
    const value = toText(toValue((given as Record<string, Returnable>)[other]));
    return `${other} is ${value} but all of the following are missing: ${missingProperty}`;
  }
  if (keyword === 'anyOf') {
    const names = (schema as { required: string[] }[]).flatMap(({ required }) => required);
    return `one of the following is required: ${names.join(', ')}`;
  }
  if (keyword === 'required') return `missing required arguments: ${missingProperty}`;
  if (keyword === 'enum') return `value of ${instancePath.slice(1)} must be one of: ${(schema as string[]).join(', ')}`;
  if (keyword !== 'not') return undefined;
  return `parameters are mutually exclusive: ${(schema as { required: string[] }).required.join('|')}`;
}

function describe(data: unknown): string {
  const text = repr(toValue(data as Returnable));
  // Cutting it short could leave part of a secret that masking would no longer recognise.
  return text.length > 80 ? 'this value' : text;
}
