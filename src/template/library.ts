// The filters, tests and lookups that come with runner, by every name that playbooks use for them.
import type { Plugin, PluginKind, Plugins } from './plugins.ts';

const tables: { [Kind in PluginKind]: Map<string, Plugin<Kind>> } = {
  filter: new Map(),
  test: new Map(),
  lookup: new Map(),
};

export const builtinPlugins: Plugins = {
  find: (kind, name) => tables[kind].get(name.replace(/^ansible\.(builtin|legacy)\./, '')),
  names: (kind) => tables[kind].keys(),
};
