import { existsSync } from 'node:fs';
import type { SshConfig } from './config.ts';
import { NeedsSystemSsh } from './failure.ts';

/** Options that change how a host is reached or trusted, and that only `ssh` carries out. */
const BEYOND_BUILT_IN = [
  'bindinterface',
  'certificatefile',
  'checkhostip',
  'dynamicforward',
  'gssapidelegatecredentials',
  'gssapikeyexchange',
  'hostbasedauthentication',
  'knownhostscommand',
  'localforward',
  'nohostauthenticationforlocalhost',
  'permitlocalcommand',
  'pkcs11provider',
  'proxyusefdpass',
  'remoteforward',
  'revokedhostkeys',
  'tunnel',
  'verifyhostkeydns',
];

export function checkBuiltInCanServe(config: SshConfig): void {
  const option = BEYOND_BUILT_IN.find((name) => config.isOn(name));
  if (option) throw new NeedsSystemSsh(`the option ${option}`);
  if (Number(config.get('connectionattempts')) > 1) throw new NeedsSystemSsh('the option connectionattempts');
  if (config.sshInstalled && hasOpenMaster(config)) throw new NeedsSystemSsh('a control socket');
}

/** Whether the operator has a ControlMaster connection open. It is reused, since a new login may need a second factor. */
export function hasOpenMaster(config: SshConfig): boolean {
  const path = config.get('controlpath');
  return path !== undefined && existsSync(path);
}
