import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UsageError } from '../errors/error.ts';
import { ignoringErrors } from '../errors/ignore.ts';
import { KEYWORDS } from '../project/keywords.ts';
import { print } from '../report/terminal/print.ts';
import { moduleFiles, testFileOf } from '../scaffold/module.ts';
import { PROJECT_FILES } from '../scaffold/project.ts';
import { writeNewFiles } from '../scaffold/write.ts';
import { quoteWord } from '../text/words.ts';
import { builtinModules } from './builtin-modules.ts';

export function initProject(): number {
  writeNewFiles(PROJECT_FILES, 'Run this in an empty folder.');
  return announce(PROJECT_FILES, ['Run it with:', '  runner play site.yml -i inventory']);
}

export function initModule(name: string): number {
  checkModuleName(name);
  // The bundle is in the package's dist/.
  const packageFolder = dirname(dirname(fileURLToPath(import.meta.url)));
  const linking = [
    'This folder has no playbook-runner for the test and your editor to import. Link this one:',
    `  mkdir -p node_modules && ln -s ${quoteWord(packageFolder)} node_modules/playbook-runner`,
  ];
  const canImport = ignoringErrors(() => createRequire(resolve('package.json')).resolve('playbook-runner/testing'));
  const files = moduleFiles(name);
  writeNewFiles(files, 'Choose another name.');
  return announce(files, [
    ...(canImport ? [] : linking),
    'Run the test with:',
    `  node --test ${testFileOf(name)}`,
    'Try the module with:',
    `  runner run localhost -m ${name} -a path=greeting.txt --check --diff`,
  ]);
}

function announce(files: Readonly<Record<string, string>>, advice: readonly string[]): number {
  print([...Object.keys(files).map((path) => `wrote ${path}`), '', ...advice, ''].join('\n'));
  return 0;
}

function checkModuleName(name: string): void {
  const refuse = (reason: string, hint: string): never => {
    throw new UsageError('bad-name', `"${name}" ${reason}`, { hint });
  };
  if (!/^[a-z][a-z\d_]*$/.test(name))
    refuse("cannot be a module's name", 'Use small letters, digits and "_", as in git_config.');
  if (new Set<string>(KEYWORDS.task).has(name)) refuse('is a keyword of tasks', 'Choose another name.');
  if (Object.keys(builtinModules).some((builtin) => builtin.endsWith(`.${name}`))) {
    refuse('is a built-in module, which yours would replace in every playbook here', 'Choose another name.');
  }
}
