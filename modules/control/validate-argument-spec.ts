import { arg, defineModule, fail } from 'playbook-runner';
import { checkOptions, secretsIn } from './argument-spec.ts';

export default defineModule({
  name: 'validate_argument_spec',
  summary: "Check variables against a specification, as a role's `argument_specs` does.",
  args: {
    argument_spec: arg.dict({
      required: true,
      doc: 'Each option with its `type`, `required`, `choices`, `elements`, `options` and `no_log`.',
    }),
    provided_arguments: arg.dict({ default: {}, doc: "Values to check in place of the host's variables." }),
  },
  returns: { argument_errors: 'Everything that is wrong.' },
  example: '- validate_argument_spec:\n    argument_spec:\n      port: { type: int, required: true }',
  pure: true,
  async run({ argument_spec, provided_arguments }, _host, task) {
    const unprovided = Object.keys(argument_spec).filter((name) => !Object.hasOwn(provided_arguments, name));
    const variables = await task.rendering(() =>
      Object.fromEntries(unprovided.map((name) => [name, task.variable(name)?.toPlain()])),
    );
    for (const secret of secretsIn(argument_spec, { ...variables, ...provided_arguments })) task.secret(secret);
    const errors = checkOptions(argument_spec, { ...variables, ...provided_arguments }, '');
    if (errors.length > 0) fail(`Validation of arguments failed:\n${errors.join('\n')}`, { argument_errors: errors });
    return { result: { msg: 'The arg spec validation passed' } };
  },
});
