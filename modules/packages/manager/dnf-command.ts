// The command line that dnf, dnf5 and yum share, and what they print.
import { fail, sh, withAdminPath, type Output, type Reader, type Script } from 'playbook-runner';
import { dnfRedirection } from '../planned/dnf.ts';
import type { Delta } from './deltas.ts';
import type { Survey } from './survey.ts';

const FIND_PROGRAM = sh`for dnf in dnf5 dnf yum; do command -v $dnf >/dev/null && break; done`;

export function dnfScript(words: readonly string[], redirection?: Script): Script {
  // yum would pass over a name that it does not know, and succeed.
  return sh`${FIND_PROGRAM}
    if [ $dnf = yum ]; then set -- --setopt=skip_missing_names_on_install=0; else set --; fi
    ${redirection}
    $dnf --setopt=color=never "$@" ${words}`;
}

export function parseTransaction(output: string, survey: Survey): Delta[] {
  const sections = output.matchAll(/^(Installing|Upgrading|Updating|Downgrading|Removing)\b.*:\n((?: .*\n)+)/gm);
  return [...sections].flatMap(([, action, table = '']) =>
    // A long name has a line to itself. What a package replaces is indented further.
    Array.from(table.matchAll(/^ (\S+)\s+(\w+)\s+(?:0:)?(\S+-\S+)\s/gm), ([, name = '', arch = '', version = '']) => {
      if (action === 'Removing') return { name, arch, before: version, after: null };
      const old = action === 'Installing' ? undefined : survey.packages.find((known) => known.name === name);
      return { name, arch, before: old?.version ?? null, after: version };
    }),
  );
}

export interface Listed {
  readonly name: string;
  readonly arch: string;
  readonly version: string;
  /** Starts with `@` for an installed package. */
  readonly repo: string;
}

/** The rows of `dnf list`. */
export async function listPackages(host: Reader, words: readonly string[]): Promise<Listed[]> {
  const output = await queryDnf(host, words);
  const rows = output.matchAll(/^(\S+)\.(\w+)\s+(\S+-\S+)\s+(\S+)/gm);
  return Array.from(rows, ([, name = '', arch = '', version = '', repo = '']) => ({ name, arch, version, repo }));
}

/** For a command that changes no package. Any exit code is returned. */
export async function askDnf(host: Reader, words: readonly string[]): Promise<Output> {
  return host.query(withAdminPath(dnfScript(words, await dnfRedirection(host, words))), { ok: 'any', reads: [] });
}

export async function queryDnf(host: Reader, words: readonly string[]): Promise<string> {
  const { rc, stdout, stderr } = await askDnf(host, ['-q', ...words]);
  if (rc !== 0 && !/No matching packages/i.test(stderr)) fail(stderr.trim(), { rc, stderr });
  return stdout;
}
