import type { Reader } from './host.ts';
import { plannedAccount } from './planned-accounts.ts';
import { sh } from './script.ts';

/** Python's `expanduser(expandvars(text))`, as Ansible applies it to paths. Most paths need no host for it. */
export async function expandPath(text: string, env: Readonly<Record<string, string>>, host: Reader): Promise<string> {
  if (!text.startsWith('~') && !text.includes('$')) return text;
  const account = await host.account();
  const valueOf = (name: string): string | undefined => (Object.hasOwn(env, name) ? env[name] : account.env.get(name));
  const expanded = text.replace(
    /\$(?:(\w+)|\{([^}$]*)\})/g,
    (written, bare?: string, braced?: string) => valueOf(bare ?? braced ?? '') ?? written,
  );
  const [tilde, user] = /^~([^/]*)/.exec(expanded) ?? [];
  if (tilde === undefined) return expanded;
  const home = user ? await homeOf(user, host) : (valueOf('HOME') ?? account.home);
  return home === undefined ? expanded : home.replace(/\/$/, '') + expanded.slice(tilde.length) || '/';
}

async function homeOf(user: string, host: Reader): Promise<string | undefined> {
  // The shell expands only an unquoted name, so it must be one that can mean nothing else.
  if (!/^[A-Za-z_][\w.@-]*$/.test(user)) return undefined;
  const { forecast } = host;
  const planned = forecast && plannedAccount(forecast, 'user', user);
  if (planned) forecast?.doubtIfUnknown(`user:${user}`);
  if (planned !== undefined) return planned?.home;
  const { stdout } = await host.query(sh`printf %s ~${sh.raw(user)}`, { reads: [] });
  if (forecast && stdout.startsWith('~')) forecast.dependOn(['package:*']);
  return stdout.startsWith('~') ? undefined : stdout;
}
