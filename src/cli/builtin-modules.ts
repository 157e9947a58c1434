// This list is not in modules/, because every file at the top of that folder is taken for a module.
import { access } from '../../modules/access/index.ts';
import { cluster } from '../../modules/cluster/index.ts';
import { commands } from '../../modules/commands/index.ts';
import { control } from '../../modules/control/index.ts';
import { crypto } from '../../modules/crypto/index.ts';
import { databases } from '../../modules/databases/index.ts';
import { facts } from '../../modules/facts/index.ts';
import { files } from '../../modules/files/index.ts';
import { network } from '../../modules/network/index.ts';
import { packages } from '../../modules/packages/index.ts';
import { repositories } from '../../modules/repositories/index.ts';
import { software } from '../../modules/software/index.ts';
import { system } from '../../modules/system/index.ts';
import type { Catalog, Traits } from '../sdk/catalog.ts';

const all = {
  'ansible.builtin.async_status': () => import('../sdk/async-status.ts'),
  ...control,
  ...commands,
  ...facts,
  ...files,
  ...packages,
  ...repositories,
  ...system,
  ...access,
  ...software,
  ...network,
  ...crypto,
  ...databases,
  ...cluster,
};

/** The folders' lists cannot import `Catalog`, which is not published, so a misspelt trait is refused here. */
type KnownTraits<T> = { [Name in keyof T]: Record<Exclude<keyof T[Name], keyof Traits | 'load'>, never> };

/** Every built-in module. Each also answers to the last part of its name. */
export const builtinModules: Catalog = all satisfies KnownTraits<typeof all>;
