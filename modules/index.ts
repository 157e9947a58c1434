import type { Catalog } from 'playbook-runner';
import { cluster } from './cluster/index.ts';
import { commands } from './commands/index.ts';
import { control } from './control/index.ts';
import { facts } from './facts/index.ts';
import { files } from './files/index.ts';
import { network } from './network/index.ts';
import { packages } from './packages/index.ts';
import { repositories } from './repositories/index.ts';
import { system } from './system/index.ts';

/** Every built-in module. Each also answers to the last part of its name. */
export const builtinModules: Catalog = {
  ...control,
  ...commands,
  ...facts,
  ...files,
  ...packages,
  ...repositories,
  ...system,
  ...network,
  ...cluster,
};
