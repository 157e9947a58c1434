// The options that a saved plan keeps for `runner apply`.
import { isAbsolute, relative } from 'node:path';
import type { PlanFlags } from '../play.ts';

const KEPT = [
  'inventory',
  'limit',
  'extraVars',
  'tags',
  'skipTags',
  'startAtTask',
  'forceHandlers',
  'probe',
  'slice',
  'independentSlices',
  'modulePath',
  'forks',
  'user',
  'connection',
  'timeout',
  'privateKey',
  'sshCommonArgs',
  'sshExtraArgs',
  'become',
  'becomeUser',
  'becomeMethod',
  'askPass',
  'connectionPasswordFile',
  'askBecomePass',
  'becomePasswordFile',
  'vaultId',
  'vaultPasswordFile',
  'askVaultPass',
] as const satisfies readonly (keyof PlanFlags)[];

export type SavedOptions = Pick<PlanFlags, (typeof KEPT)[number]>;

/** These may hold a secret. */
export const PRIVATE_OPTIONS: readonly string[] = ['extraVars', 'sshCommonArgs', 'sshExtraArgs'];

/** The ways to give one secret. If `runner apply` or `undo` is given any, it uses none of those that were saved. */
const SOURCES = [
  ['vaultId', 'vaultPasswordFile', 'askVaultPass'],
  ['askPass', 'connectionPasswordFile'],
  ['askBecomePass', 'becomePasswordFile'],
] as const;

export function optionsToSave(flags: PlanFlags): SavedOptions {
  const { inventory, limit, extraVars, modulePath, vaultId, vaultPasswordFile } = flags;
  const afterAt = (text: string): string => text.replace(/^@(.*)/s, (_, path: string) => `@${inCheckout(path)}`);
  const paths = (['privateKey', 'connectionPasswordFile', 'becomePasswordFile'] as const).map((name) => [
    name,
    flags[name] && inCheckout(flags[name]),
  ]);
  return {
    ...(Object.fromEntries([...KEPT.map((name) => [name, flags[name]]), ...paths]) as SavedOptions),
    inventory: inventory?.map(inCheckout),
    limit: limit && afterAt(limit),
    extraVars: extraVars?.map(afterAt),
    modulePath: modulePath?.map((list) => list.split(':').map(inCheckout).join(':')),
    vaultId: vaultId?.map((id) => id.replace(/(?<=^|@)\/.*/s, inCheckout)),
    vaultPasswordFile: vaultPasswordFile?.map(inCheckout),
  };
}

export function withSavedOptions<Flags extends SavedOptions>(given: Flags, saved: SavedOptions): Flags & SavedOptions {
  const replaced: readonly string[] = SOURCES.filter((names) => names.some((name) => given[name])).flat();
  return { ...Object.fromEntries(Object.entries(saved).filter(([name]) => !replaced.includes(name))), ...given };
}

/** A path below the current folder is made relative, so that it follows the checkout to another. */
export function inCheckout(path: string): string {
  const inside = isAbsolute(path) && process.cwd() !== '/' ? relative('.', path) : '..';
  return /^\.\.(\/|$)/.test(inside) ? path : inside || '.';
}
