// Every page of the manual that is generated.
import { builtinModules } from '../../src/cli/builtin-modules.ts';
import { referencePage } from '../../src/reference/markdown.ts';
import { apiPages } from './api.ts';
import { commandsPage } from './commands.ts';
import { pluginsPage } from './plugins.ts';
import { rolesPage } from './roles.ts';
import { settingsPage } from './settings.ts';

/** By their paths in the repository. */
export async function generatedPages(): Promise<Map<string, string>> {
  const pages = {
    ...apiPages(),
    'commands.md': commandsPage(),
    'filters.md': pluginsPage(),
    'roles.md': rolesPage(),
    'settings.md': settingsPage(),
  };
  return new Map([
    ['docs/reference.md', await referencePage(builtinModules)],
    ...Object.entries(pages).map(([name, text]) => [`docs/generated/${name}`, text] as const),
  ]);
}
