// Every lookup that comes with runner. A new file adds its table here.
import { remembered } from '../remembered.ts';
import { commandLookups } from './commands.ts';
import type { Lookups } from './define.ts';
import { fileTreeLookups } from './file-tree.ts';
import { fileLookups, templateLookup } from './files.ts';
import { loopLookups } from './loops.ts';
import { passwordLookups } from './passwords.ts';
import { sequenceLookups } from './sequence.ts';
import { tableLookups } from './tables.ts';
import { urlLookups } from './url.ts';
import { variableLookups } from './variables.ts';

export const lookups: Lookups = {
  ...commandLookups,
  ...remembered(fileTreeLookups),
  ...remembered(fileLookups),
  ...loopLookups,
  ...remembered(passwordLookups),
  ...sequenceLookups,
  ...remembered(tableLookups),
  ...urlLookups,
  ...variableLookups,
  template: templateLookup,
};
