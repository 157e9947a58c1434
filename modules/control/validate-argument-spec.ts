import { arg, Data, defineModule, fail, type Plain } from 'playbook-runner';

type Mapping = Readonly<Record<string, Plain | undefined>>;

export default defineModule({
  name: 'validate_argument_spec',
  summary: "Check variables against a specification, as a role's `argument_specs` does.",
  args: {
    argument_spec: arg.dict({
      required: true,
      doc: 'Each option with its `type`, `required`, `choices`, `elements` and `options`.',
    }),
    provided_arguments: arg.dict({ default: {}, doc: "Values to check in place of the host's variables." }),
  },
  returns: { argument_errors: 'Everything that is wrong.' },
  example: '- validate_argument_spec:\n    argument_spec:\n      port: { type: int, required: true }',
  pure: true,
  run({ argument_spec, provided_arguments }, _host, task) {
    const unprovided = Object.keys(argument_spec).filter((name) => !Object.hasOwn(provided_arguments, name));
    const variables = Object.fromEntries(unprovided.map((name) => [name, task.variable(name)?.toPlain()]));
    const errors = checkOptions(argument_spec, { ...variables, ...provided_arguments }, '');
    if (errors.length > 0) fail(`Validation of arguments failed:\n${errors.join('\n')}`, { argument_errors: errors });
    return { result: { msg: 'The arg spec validation passed' } };
  },
});

function isMapping(value: Plain | undefined): value is Record<string, Plain> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const asText = (value: Plain): string => Data.of(value).toText();
const isScalar = (value: Plain): boolean => typeof value !== 'object';
const isSize = (value: Plain): boolean => /^\s*\d+(\.\d+)?\s*[a-z]*\s*$/i.test(asText(value));

/** Whether Ansible could convert a value to each type. A type that is not here takes anything. */
const FITS = new Map<Plain, (value: Plain) => boolean>([
  ['int', (value) => typeof value === 'boolean' || /^\s*[+-]?\d+(\.0*)?\s*$/.test(asText(value))],
  ['float', (value) => isScalar(value) && value !== '' && !Number.isNaN(Number(value))],
  ['bool', (value) => /^\s*(y|yes|on|1|true|t|n|no|off|0|false|f)\s*$/i.test(asText(value))],
  ['list', (value) => !isMapping(value)],
  ['dict', (value) => isMapping(value) || (typeof value === 'string' && /^\{|=/.test(value))],
  ['json', (value) => typeof value === 'string' || !isScalar(value)],
  ['jsonarg', (value) => typeof value === 'string' || !isScalar(value)],
  ['bytes', isSize],
  ['bits', isSize],
]);

function checkOptions(options: Mapping, values: Mapping, within: string): string[] {
  const specs = Object.entries(options).map(([name, spec]) => [name, isMapping(spec) ? spec : {}] as const);
  const spellings = (name: string, spec: Mapping): string[] => [name, ...[spec.aliases ?? []].flat().map(asText)];
  const known = new Set(specs.flatMap(([name, spec]) => spellings(name, spec)));
  const unknown = Object.keys(values).filter((name) => !known.has(name));
  return [
    ...specs.flatMap(([name, spec]) => {
      const value = spellings(name, spec)
        .map((spelling) => values[spelling])
        .find((one) => one !== undefined);
      if (value === undefined) return spec.required === true ? [`missing required arguments: ${within}${name}`] : [];
      return value === null && spec.required !== true ? [] : checkValue(within + name, spec, value);
    }),
    ...unknown.map((name) => `${within}${name} is not an option. The options are: ${[...known].join(', ')}`),
  ];
}

function checkValue(name: string, spec: Mapping, value: Plain): string[] {
  const type = spec.type ?? 'str';
  if (FITS.get(type)?.(value) === false)
    return [`argument '${name}' must be of type ${asText(type)}, but is ${asText(value)}`];
  if (type === 'list') {
    const items = typeof value === 'string' ? value.split(',') : [value].flat();
    return items.flatMap((item) => checkValue(name, { ...spec, type: spec.elements ?? 'raw' }, item));
  }
  if (Array.isArray(spec.choices) && !spec.choices.some((choice) => isSameChoice(choice, value))) {
    return [`value of ${name} must be one of: ${spec.choices.map(asText).join(', ')}, got: ${asText(value)}`];
  }
  return isMapping(spec.options) && isMapping(value) ? checkOptions(spec.options, value, `${name}.`) : [];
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
