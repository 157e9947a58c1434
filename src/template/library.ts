// The filters, tests and lookups that come with runner, by every name that playbooks use for them.
import { builtinName } from '../text/plugin-name.ts';
import { byEachName } from './filters/define.ts';
import { filters } from './filters/index.ts';
import { lookups } from './lookups/index.ts';
import type { Filter, Plugin, PluginKind, Plugins } from './plugins.ts';
import { tests } from './tests/index.ts';

/** What left Ansible's core for a collection, and still answers to its short name. */
const MOVED = {
  filter: {
    'community.general': 'json_query random_mac',
    'ansible.utils':
      'cidr_merge hwaddr ip4_hex ipaddr ipmath ipsubnet ipv4 ipv6 ipwrap macaddr network_in_network network_in_usable ' +
      'next_nth_usable nthhost previous_nth_usable reduce_on_network slaac',
  },
  test: {},
  lookup: { 'community.general': 'cartesian filetree flattened' },
};

/** Tests that could be written as filters until Ansible 2.9. */
const TESTS_AS_FILTERS =
  'changed change failed failure skipped skip succeeded success successful match search regex version version_compare ' +
  'is_dir is_file is_link is_abs is_mount is_same_file exists link_exists issubset issuperset isnan';

function catalog<Entry>(table: Readonly<Record<string, Entry>>, moved: Record<string, string>): Map<string, Entry> {
  const entries = byEachName(table);
  for (const [collection, names] of Object.entries(moved)) {
    for (const name of names.split(' ')) {
      const entry = entries.get(`${collection}.${name}`)!;
      entries.set(name, entry);
      if (collection === 'ansible.utils') entries.set(`ansible.netcommon.${name}`, entry);
    }
  }
  return entries;
}

function testAsFilter(name: string): Filter {
  return (input, args, context) => {
    context.warn('test-as-filter', `"${name}" is a test, not a filter`, `Write "is ${name}" in place of "| ${name}".`);
    return catalogs.test.get(name)!(input, args, context);
  };
}

const oldFilters = Object.fromEntries(TESTS_AS_FILTERS.split(' ').map((name) => [name, testAsFilter(name)]));

const catalogs: { [Kind in PluginKind]: Map<string, Plugin<Kind>> } = {
  filter: catalog({ ...oldFilters, ...filters }, MOVED.filter),
  test: catalog(tests, MOVED.test),
  lookup: catalog(lookups, MOVED.lookup),
};

export const builtinPlugins: Plugins = {
  find: (kind, name) => catalogs[kind].get(name) ?? catalogs[kind].get(builtinName(name)),
  names: (kind) => catalogs[kind].keys(),
};
