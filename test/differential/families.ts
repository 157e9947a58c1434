import type { Family } from './case.ts';
import { ACCOUNTS } from './modules/accounts.ts';
import { COMMANDS } from './modules/commands.ts';
import { ARCHIVES, FILES, READERS, RSYNC } from './modules/files.ts';
import { DNF, PIP } from './modules/installers.ts';
import { LISTS } from './modules/lists.ts';
import { NETWORK } from './modules/network.ts';
import { PACKAGES, REPOSITORIES } from './modules/packages.ts';
import { SETTINGS } from './modules/settings.ts';
import { SERVICES, SYSTEM } from './modules/system.ts';
import { TEXT } from './modules/text.ts';

export const FAMILIES: readonly Family[] = [
  FILES,
  TEXT,
  READERS,
  ARCHIVES,
  RSYNC,
  COMMANDS,
  LISTS,
  ACCOUNTS,
  SYSTEM,
  SERVICES,
  PACKAGES,
  REPOSITORIES,
  NETWORK,
  DNF,
  PIP,
  SETTINGS,
];
