// Running dnf, dnf5 or yum, which share a command line.
import { fail, sh, withAdminPath, type Host, type Output, type Reader, type Script } from 'playbook-runner';
import { whileLocked, type Patience } from './lock.ts';
import type { Move } from './moves.ts';
import type { Survey } from './survey.ts';

const FIND_PROGRAM = sh`for dnf in dnf5 dnf yum; do command -v $dnf >/dev/null && break; done`;

function command(words: readonly string[]): Script {
  // yum would pass over a name that it does not know, and succeed.
  return withAdminPath(sh`${FIND_PROGRAM}
    if [ $dnf = yum ]; then set -- --setopt=skip_missing_names_on_install=0; else set --; fi
    $dnf --setopt=color=never "$@" ${words}`);
}

/** Runs dnf with nobody to ask. Any exit code is returned. It waits for another dnf by itself, but not for rpm. */
export function dnf(host: Host, words: readonly string[], patience: Patience): Promise<Output> {
  const attempt = (): Promise<Output> =>
    host.run(command(['-y', ...words]), {
      ok: 'any',
      live: true,
      uninterruptible: true,
      env: { LC_ALL: 'C.UTF-8', LANGUAGE: 'C' },
    });
  return whileLocked(
    attempt,
    /can't create transaction lock.*temporarily unavailable|Failed to obtain.*lock/i,
    patience,
  );
}

/** What dnf would do. Declining a transaction makes it exit with 1, which is given as 0. */
export async function simulateDnf(
  host: Reader,
  words: readonly string[],
  survey: Survey,
): Promise<Output & { moves: Move[] }> {
  const output = await host.query(command(['--assumeno', ...words]), { ok: 'any' });
  const declined = /^Transaction Summary/m.test(output.stdout);
  return { ...output, rc: declined ? 0 : output.rc, moves: parseTransaction(output.stdout, survey) };
}

export function parseTransaction(output: string, survey: Survey): Move[] {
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

export async function queryDnf(host: Reader, words: readonly string[]): Promise<string> {
  const { rc, stdout, stderr } = await host.query(command(['-q', ...words]), { ok: 'any' });
  if (rc !== 0 && !/No matching packages/i.test(stderr)) fail(stderr.trim(), { rc, stderr });
  return stdout;
}
