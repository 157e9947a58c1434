// How the table declares a setting, and the families of settings whose names follow one pattern.
import { optional, paths, text, type Kind } from './kinds.ts';

export interface Setting<Type> {
  readonly read: Kind<Type>;
  /** Keys in ansible.cfg, as `section.key`, and environment variables. In each list the last one that is set wins. */
  readonly keys: readonly string[];
  readonly variables: readonly string[];
  /** The default, as it would be written. `$ANSIBLE_HOME` in a path is that setting. */
  readonly fallback: string | undefined;
}

/** `names` holds keys and variables, with spaces between. A key with no section is in `[defaults]`. */
export function setting<Type>(read: Kind<Type>, names: string): Setting<Type | undefined>;
export function setting<Type>(read: Kind<Type>, names: string, fallback: string): Setting<Type>;
export function setting<Type>(read: Kind<Type>, names: string, fallback?: string): Setting<Type> {
  const all = names.split(' ');
  const variables = all.filter((name) => /^[A-Z]/.test(name));
  const keys = all.filter((name) => /^[a-z]/.test(name)).map((key) => (key.includes('.') ? key : `defaults.${key}`));
  return { read, keys, variables, fallback };
}

export function pluginPath(
  folder: string,
  names = `${folder}_plugins ANSIBLE_${folder.toUpperCase()}_PLUGINS`,
): Setting<string[]> {
  return setting(paths(':'), names, `$ANSIBLE_HOME/plugins/${folder}:/usr/share/ansible/plugins/${folder}`);
}

/** An option of one become method. As for any setting, either variable beats both keys. */
export function becomeOption(method: string, name: 'user' | 'exe' | 'flags'): Setting<string | undefined> {
  const keys = `privilege_escalation.become_${name} ${method}_become_plugin.${name === 'exe' ? 'executable' : name}`;
  return setting(text, `${keys} ${`ANSIBLE_BECOME_${name} ANSIBLE_${method}_${name}`.toUpperCase()}`);
}

export function becomePassword(method: string): Setting<string | undefined> {
  return setting(
    optional(text),
    `${method}_become_plugin.password ANSIBLE_BECOME_PASS ANSIBLE_${method.toUpperCase()}_PASS`,
  );
}

export function urlOption(key: string, variable = key): Setting<string | undefined> {
  return setting(optional(text), `url_lookup.${key} ANSIBLE_LOOKUP_URL_${variable.toUpperCase()}`);
}

export function paramikoOption<Type>(read: Kind<Type>, key: string): Setting<Type | undefined> {
  return setting(read, `paramiko_connection.${key} ANSIBLE_PARAMIKO_${key.toUpperCase()}`);
}
