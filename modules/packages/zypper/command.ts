// zypper's command lines, and reading its XML.
import {
  fail,
  requireProgram,
  sh,
  splitWords,
  type Output,
  type Reader,
  type Script,
  type Word,
} from 'playbook-runner';
import { queryTool } from '../../system/setting.ts';
import type { Delta } from '../manager/deltas.ts';
import { workspaceOf } from '../planned/workspace.ts';
import type { ZypperArgs } from './arguments.ts';

export interface Command {
  readonly verb: 'install' | 'update' | 'dist-upgrade' | 'remove';
  readonly operands: readonly string[];
}

/** zypper's exit codes. */
export const [REBOOT_NEEDED, RUN_AGAIN, NOT_FOUND] = [102, 103, 104];

/** Without the variable, zypper fails at once if another program has its lock. */
export function zypper(words: Word): Script {
  return sh`${requireProgram('zypper')}; ZYPP_LOCK_TIMEOUT=\${ZYPP_LOCK_TIMEOUT:-60} zypper --non-interactive --xmlout --quiet ${words}`;
}

/** A trial trusts no new key, since that would change rpm's database. */
export function wordsOf(args: ZypperArgs, { verb, operands }: Command, isTrial: boolean): string[] {
  const installs = verb !== 'remove';
  const flags = (wanted: Record<string, boolean>): string[] => Object.keys(wanted).filter((flag) => wanted[flag]);
  return [
    ...flags({
      '--no-gpg-checks': installs && args.disable_gpg_check,
      '--gpg-auto-import-keys': installs && args.auto_import_keys && !isTrial,
    }),
    verb,
    ...(verb === 'dist-upgrade' ? [] : ['--type', args.type]),
    ...flags({
      '--dry-run': isTrial,
      '--auto-agree-with-licenses': installs,
      '--no-recommends': installs && args.disable_recommends,
      '--force': installs && args.force,
      '--force-resolution': installs && args.force_resolution,
      '--oldpackage':
        installs && (args.oldpackage || operands.some((one) => !one.includes('://') && /[<>=]/.test(one))),
      '--replacefiles': installs && args.replacefiles,
      '--clean-deps': !installs && args.clean_deps,
      '--allow-vendor-change': verb === 'dist-upgrade' && args.allow_vendor_change,
    }),
    ...splitWords(args.extra_args ?? ''),
    ...(operands.length > 0 ? ['--', ...operands] : []),
  ];
}

/** In a plan zypper refreshes nothing, works on a copy of its cache, and writes no log. */
export async function askZypper(host: Reader, words: Word): Promise<Output> {
  if (!host.forecast) return queryTool(host, zypper(words), { ok: 'any' });
  const cache = `${await workspaceOf(host)}/zypp`;
  const script = sh`[ -e ${cache} ] || { mkdir -p ${cache} && cp -a /var/cache/zypp/raw /var/cache/zypp/solv ${cache} 2>/dev/null; }
${zypper(['--no-refresh', '--cache-dir', cache, words])}`;
  return queryTool(host, script, { ok: 'any', env: { ZYPP_LOGFILE: '/dev/null' } });
}

const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

function unescaped(text: string): string {
  return text.replace(/&(\w+);/g, (whole, name: string) => ENTITIES[name] ?? whole);
}

function solvablesIn(xml: string): ReadonlyMap<string, string>[] {
  const attributes = (tag: string): [string, string][] =>
    Array.from(tag.matchAll(/([\w-]+)="([^"]*)"/g), ([, name, value]) => [name!, unescaped(value!)]);
  return Array.from(xml.matchAll(/<solvable ([^>]*)>/g), ([, tag]) => new Map(attributes(tag!)));
}

/** Patterns and patches are named as in `pattern:base`. A package may be listed under several headings. */
export function deltasIn(xml: string): Delta[] {
  const deltas = Array.from(xml.matchAll(/<(to-[\w-]+)>(.*?)<\/\1>/gs)).flatMap(([, heading, list]) =>
    solvablesIn(list!).map((solvable): Delta => {
      const [type = 'package', version = ''] = [solvable.get('type'), solvable.get('edition')];
      const name = `${type === 'package' ? '' : `${type}:`}${solvable.get('name')}`;
      const [before, after] =
        heading === 'to-remove' ? [version, null] : [solvable.get('edition-old') ?? null, version];
      return { name, arch: solvable.get('arch') ?? '', before, after };
    }),
  );
  return [...new Map(deltas.map((delta) => [JSON.stringify(delta), delta])).values()];
}

export function hasSucceeded({ rc }: Output): boolean {
  return rc === 0 || rc === REBOOT_NEEDED;
}

export function failWith({ rc, stdout, stderr }: Output): never {
  const said = Array.from(
    stdout.matchAll(/<message type="error">([^<]*)|<description>(Problem[^<]*)/g),
    ([, error, problem]) => unescaped(error ?? problem!),
  );
  const reason = said.join('\n') || stderr.trim();
  fail(rc === NOT_FOUND ? reason : `Zypper run command failed with return code ${rc}. ${reason}`.trim(), {
    rc,
    stdout,
    stderr,
  });
}
