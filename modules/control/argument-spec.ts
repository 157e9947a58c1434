// Checking values against options as a role's `argument_specs` declare them.
import { Data, type Plain } from 'playbook-runner';
import { isMapping } from '../shared/mapping.ts';

type Mapping = Readonly<Record<string, Plain | undefined>>;

const asText = (value: Plain): string => Data.of(value).toText();
const isTrue = (value: Plain = false): boolean => /^\s*(y|yes|on|1|true|t)\s*$/i.test(asText(value));
const isScalar = (value: Plain): boolean => typeof value !== 'object';
const isSize = (value: Plain): boolean => /^\s*\d+(\.\d+)?\s*[a-z]*\s*$/i.test(asText(value));

/** Whether Ansible could convert a value to each type. A type that is not here takes anything. */
const FITS = new Map<Plain, (value: Plain) => boolean>([
  ['int', (value) => typeof value === 'boolean' || /^\s*[+-]?\d+(\.0*)?\s*$/.test(asText(value))],
  ['float', (value) => isScalar(value) && value !== '' && !Number.isNaN(Number(value))],
  ['bool', (value) => /^\s*(y|yes|on|1|true|t|n|no|off|0|false|f)\s*$/i.test(asText(value))],
  ['list', (value) => value !== null && !isMapping(value)],
  ['dict', (value) => isMapping(value) || (typeof value === 'string' && /^\{|=/.test(value))],
  ['json', (value) => typeof value === 'string' || !isScalar(value)],
  ['jsonarg', (value) => typeof value === 'string' || !isScalar(value)],
  ['bytes', isSize],
  ['bits', isSize],
]);

/** Everything that is wrong. `within` goes before each option's name. */
export function checkOptions(options: Mapping, values: Mapping, within: string): string[] {
  const specs = Object.entries(options).map(([name, spec]) => [name, isMapping(spec) ? spec : {}] as const);
  const spellings = (name: string, spec: Mapping): string[] => [name, ...[spec.aliases ?? []].flat().map(asText)];
  const known = new Set(specs.flatMap(([name, spec]) => spellings(name, spec)));
  const unknown = Object.keys(values).filter((name) => !known.has(name));
  return [
    ...specs.flatMap(([name, spec]) => {
      const value = spellings(name, spec)
        .map((spelling) => values[spelling])
        .find((one) => one !== undefined);
      if (value === undefined) return isTrue(spec.required) ? [`missing required arguments: ${within}${name}`] : [];
      const mayBeNone = !isTrue(spec.required) && (spec.default ?? null) === null;
      return value === null && mayBeNone ? [] : checkValue(within + name, spec, value);
    }),
    ...unknown.map((name) => `${within}${name} is not an option. The options are: ${[...known].join(', ')}`),
  ];
}

/** The texts and numbers in the options that have `no_log`, their defaults included. */
export function secretsIn(options: Mapping, values: Mapping): string[] {
  return Object.entries(options).flatMap(([name, spec]) => {
    if (!isMapping(spec)) return [];
    const given = [name, ...namesOf(spec.aliases)].flatMap((spelling) => values[spelling] ?? []);
    if (isTrue(spec.no_log)) return [...given, spec.default ?? null].flatMap(textsIn);
    const inner = spec.options;
    return isMapping(inner) ? given.filter(isMapping).flatMap((value) => secretsIn(inner, value)) : [];
  });
}

function textsIn(value: Plain): string[] {
  if (value === null || typeof value === 'boolean') return [];
  return typeof value === 'object' ? Object.values(value).flatMap(textsIn) : [asText(value)];
}

function checkValue(name: string, spec: Mapping, value: Plain): string[] {
  const type = spec.type ?? 'str';
  if (FITS.get(type)?.(value) === false)
    return [`argument '${name}' must be of type ${asText(type)}, but is ${asText(value)}`];
  if (type === 'list') {
    const items = typeof value === 'string' ? value.split(',') : [value].flat();
    return items.flatMap((item) => checkValue(name, { ...spec, type: spec.elements ?? 'raw' }, item));
  }
  if (
    Array.isArray(spec.choices) &&
    !spec.choices.some((choice) => isSameChoice(choice, type === 'bool' ? isTrue(value) : value))
  ) {
    return [`value of ${name} must be one of: ${spec.choices.map(asText).join(', ')}, got: ${asText(value)}`];
  }
  if (!isMapping(spec.options) || !isMapping(value)) return [];
  return [
    ...checkOptions(spec.options, value, `${name}.`),
    ...checkCombinations(spec, spec.options, value).map((problem) => `${problem} found in ${name}`),
  ];
}

const listOf = (value: Plain | undefined): Plain[] => (Array.isArray(value) ? value : value ? [value] : []);
const namesOf = (value: Plain | undefined): string[] => listOf(value).map(asText);

/** The rules that span several options of a dict. A default counts as given, except where options exclude each other. */
function checkCombinations(rules: Mapping, options: Mapping, values: Mapping): string[] {
  const specOf = (name: string): Mapping => (isMapping(options[name]) ? options[name] : {});
  const given = (name: string): Plain | undefined =>
    [name, ...namesOf(specOf(name).aliases)].map((spelling) => values[spelling]).find((one) => one !== undefined);
  const valueOf = (name: string): Plain | undefined => given(name) ?? specOf(name).default ?? given(name);
  const lacking = (names: readonly string[]): string[] => names.filter((name) => valueOf(name) === undefined);
  const broken = (rule: string, isBroken: (names: string[]) => boolean): string[][] =>
    listOf(rules[rule]).map(namesOf).filter(isBroken);
  return [
    ...broken('mutually_exclusive', (names) => names.filter((name) => given(name) !== undefined).length > 1).map(
      (names) => `parameters are mutually exclusive: ${names.join('|')}`,
    ),
    ...broken('required_one_of', (names) => lacking(names).length === names.length).map(
      (names) => `one of the following is required: ${names.join(', ')}`,
    ),
    ...broken('required_together', (names) => lacking(names).length % names.length > 0).map(
      (names) => `parameters are required together: ${names.join(', ')}`,
    ),
    ...listOf(rules.required_if).flatMap((rule) => {
      const [name = null, trigger = null, needed, oneWillDo] = listOf(rule);
      const missing = lacking(namesOf(needed));
      const isMet = missing.length === 0 || (isTrue(oneWillDo) && missing.length < namesOf(needed).length);
      if (isMet || !isSameChoice(trigger, valueOf(asText(name)) ?? null)) return [];
      return `${asText(name)} is ${asText(trigger)} but ${isTrue(oneWillDo) ? 'any' : 'all'} of the following are missing: ${missing.join(', ')}`;
    }),
    ...Object.entries(isMapping(rules.required_by) ? rules.required_by : {}).flatMap(([name, needed]) => {
      const missing = (valueOf(name) ?? null) === null ? [] : lacking(namesOf(needed));
      return missing.length === 0 ? [] : `missing parameter(s) required by '${name}': ${missing.join(', ')}`;
    }),
  ];
}

/** YAML reads an unquoted `yes` as a boolean, on either side. */
function isSameChoice(choice: Plain, value: Plain): boolean {
  const spell = (one: Plain): string =>
    asText(one)
      .replace(/^(yes|on|true)$/i, 'True')
      .replace(/^(no|off|false)$/i, 'False');
  return (
    asText(choice) === asText(value) ||
    ([choice, value].some((one) => typeof one === 'boolean') && spell(choice) === spell(value))
  );
}
