// The command line that dnf, dnf5 and yum share, and what they print.
import { fail, sh, withAdminPath, type Output, type Reader, type Script } from 'playbook-runner';
import { dnfRedirection } from '../planned/dnf.ts';
import type { Delta } from './deltas.ts';
import type { Survey } from './survey.ts';

const FIND_PROGRAM = sh`for dnf in dnf5 dnf yum; do command -v $dnf >/dev/null && break; done`;

export function dnfScript(words: readonly (string | Script)[], redirection?: Script): Script {
  // yum would pass over a name that it does not know, and succeed.
  return sh`${FIND_PROGRAM}
    if [ $dnf = yum ]; then set -- --setopt=skip_missing_names_on_install=0; else set --; fi
    ${redirection}
    if [ $dnf = dnf5 ]; then set -- "$@" ${words.flatMap(forDnf5)}; else set -- "$@" ${words.flatMap(forDnf4)}; fi
    $dnf --setopt=color=never "$@"`;
}

/** Only dnf5 has it, and needs it to pass over a name for which `upgrade` finds nothing. */
export const SKIP_UNAVAILABLE = '--skip-unavailable';

/** Only dnf 4 has it: dnf5 always lists the ids of groups. */
export const SHOW_IDS = '--ids';

/** The survey names only the host's own manager, and Debian may have dnf5 beside apt. */
export function mayBeDnf5({ manager }: Survey): boolean {
  return manager !== 'dnf' && manager !== 'yum';
}

function forDnf4(word: string | Script): (string | Script)[] {
  // As an option it may not go with `--hidden`.
  if (word === SHOW_IDS) return ['ids'];
  return word === SKIP_UNAVAILABLE ? [] : [word];
}

function forDnf5(word: string | Script): (string | Script)[] {
  if (typeof word !== 'string') return [word];
  if (word === SHOW_IDS) return [];
  if (word === '--setopt=disable_excludes=all') return ['--setopt=disable_excludes=*'];
  // Unlike dnf 4, it does not fall back on the host's repositories.
  return word.startsWith('--installroot=') ? [word, '--use-host-config'] : [word];
}

/** dnf refuses to enable a repository that it does not know, and dnf5 to disable one. Ansible passes over both. */
export async function withKnownRepositories(
  words: readonly string[],
  attempt: (words: readonly string[]) => Promise<Output>,
): Promise<Output> {
  const output = await attempt(words);
  const [, four, five] = /Unknown repo: '(.+)'$|^No matching repositories for (.+?)\. Add /m.exec(output.stderr) ?? [];
  const unknown = (four ?? five)?.split(', ').flatMap((name) => [`--enablerepo=${name}`, `--disablerepo=${name}`]);
  const rest = words.filter((word) => !unknown?.includes(word));
  return output.rc === 0 || rest.length === words.length ? output : withKnownRepositories(rest, attempt);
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
  readonly repo: string;
  readonly isInstalled: boolean;
}

/** The rows of `dnf list`. */
export async function listPackages(host: Reader, words: readonly string[]): Promise<Listed[]> {
  return parseListing(await queryDnf(host, words));
}

export function parseListing(output: string): Listed[] {
  // Only its heading tells that a package is installed: dnf5 names the repository that it came from.
  return output.split(/^(?=(?:Installed|Available) (?:packages|upgrades))/im).flatMap((section) => {
    const isInstalled = section.startsWith('Installed ');
    const rows = section.matchAll(/^(\S+)\.(\w+)\s+(\S+-\S+)\s+(\S+)/gm);
    return Array.from(rows, ([, name = '', arch = '', version = '', repo = '']) => ({
      name,
      arch,
      version,
      repo,
      isInstalled,
    }));
  });
}

/** For a command that changes no package. Any exit code is returned. */
export async function askDnf(host: Reader, words: readonly string[]): Promise<Output> {
  const redirection = await dnfRedirection(host, words);
  return withKnownRepositories(words, (known) =>
    host.query(withAdminPath(dnfScript(known, redirection)), { ok: 'any', reads: [] }),
  );
}

export async function queryDnf(host: Reader, words: readonly string[]): Promise<string> {
  const { rc, stdout, stderr } = await askDnf(host, ['-q', ...words]);
  // A quiet dnf5 says nothing at all when nothing matches.
  const isEmpty = rc === 1 && (stderr.trim() === '' || /No matching packages/i.test(stderr));
  if (rc !== 0 && !isEmpty) fail(stderr.trim() || `dnf ended with code ${rc}`, { rc, stderr });
  return stdout;
}
