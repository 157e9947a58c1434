// The run's variables, hosts and settings, and the controller's environment.
import { pythonRegex } from '../../text/regex.ts';
import { toText } from '../../values/print.ts';
import { undefinedBecause } from '../filters/define.ts';
import type { Lookup } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectText } from '../python/expect.ts';
import { type Lookups, withOptions } from './define.ts';

const vars: Lookup = (terms, options, context) =>
  terms.map(expectText).map((name) => {
    const value = context.variable(name);
    if (value !== undefined) return value;
    return options.has('default') ? options.get('default')! : undefinedBecause(`'${name}' is undefined`);
  });

/** With `default=undef()`, a missing name is an error. */
const env: Lookup = withOptions({ default: '' }, (terms, options) =>
  terms.map((term) => {
    const [name = ''] = expectText(term).trim().split(/\s/);
    return Object.hasOwn(process.env, name) ? process.env[name]! : options.default;
  }),
);
env.acceptsUndefined = true;

export const variableLookups: Lookups = {
  vars,
  env,

  varnames: (terms, _, context) =>
    terms.flatMap((term) => {
      const regex = pythonRegex(expectText(term));
      return [...context.variableNames()].filter((name) => regex.search(name));
    }),

  inventory_hostnames: (terms, _, { environment }) => environment.matchHosts(terms.flat().map(toText).join(',')),

  config: withOptions(
    { on_missing: 'error', plugin_type: null, plugin_name: null, show_origin: false },
    (terms, options, context) => {
      const onMissing = expectChoice('on_missing', toText(options.on_missing).toLowerCase(), ['error', 'warn', 'skip']);
      if (options.plugin_type !== null || options.plugin_name !== null || options.show_origin !== false) {
        throw valueError('"plugin_type", "plugin_name" and "show_origin" are not supported by the config lookup');
      }
      return terms.map(expectText).flatMap((name) => {
        const value = context.environment.setting(name);
        if (value !== undefined) return [value];
        if (onMissing === 'error') throw valueError(`there is no setting "${name}"`);
        if (onMissing === 'warn') context.warn('unknown-setting', `there is no setting "${name}"`);
        return [];
      });
    },
  ),
};
