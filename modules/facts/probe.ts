// Asks a host everything in one script. Starting a program costs more than the rest of a round trip,
// so one `head` reads all the files, and shell built-ins look at the paths.
import { randomUUID } from 'node:crypto';
import { sh, withAdminPath, type Reader, type Script } from 'playbook-runner';
import { withBasicPath } from '../shared/basic-path.ts';

/** The paths are shell patterns, written in our own source and never taken from a playbook or a host. */
export interface Probe {
  readonly files?: readonly string[];
  /** Paths of which we ask only whether they exist. */
  readonly paths?: readonly string[];
  /** Links to folders, of which we ask where they lead. */
  readonly links?: readonly string[];
  /** Scripts by name. They may fail, and may call `has PROGRAM`, `on_linux` and `section NAME`. */
  readonly scripts?: Readonly<Record<string, Script>>;
}

const HEAD_BANNER = /(?:^|\n)==> (\/.+) <==\n/;

export class ProbeResults {
  readonly #sections: ReadonlyMap<string, string>;
  readonly #files: ReadonlyMap<string, string>;
  readonly #paths: ReadonlySet<string>;
  readonly #links: ReadonlyMap<string, string>;

  constructor(sections: ReadonlyMap<string, string>) {
    this.#sections = sections;
    this.#files = pairUp(this.output('files').split(HEAD_BANNER).slice(1));
    this.#paths = new Set(this.output('paths').split('\n'));
    this.#links = pairUp(this.output('links').split('\n'));
  }

  /** A file's text without the space around it; undefined if it cannot be opened. */
  file(path: string): string | undefined {
    return this.#files.get(path)?.trim();
  }

  exists(path: string): boolean {
    return this.#paths.has(path) || this.#files.has(path);
  }

  /** The last part of the path that a link leads to. */
  linkName(path: string): string | undefined {
    return this.#links.get(path)?.split('/').at(-1);
  }

  /** The pattern's groups, for every file or path found that matches it. */
  find(pattern: RegExp): string[][] {
    const found: string[][] = [];
    for (const path of [...this.#files.keys(), ...this.#paths]) {
      const match = pattern.exec(path);
      if (match) found.push(match.slice(1));
    }
    return found;
  }

  /** What a script printed. */
  output(name: string): string {
    return this.#sections.get(name) ?? '';
  }

  /** The sections whose names start with `prefix`, by the rest of their names. */
  sections(prefix: string): [name: string, text: string][] {
    return [...this.#sections].flatMap(([name, text]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), text] as [string, string]] : [],
    );
  }
}

export async function probeHost(host: Reader, probes: readonly Probe[]): Promise<ProbeResults> {
  const marker = randomUUID();
  const { tools } = await host.account();
  const { stdout } = await host.query(probeScript(probes, marker, tools === 'uutils'), {
    reads: [],
    exactEnvironment: true,
  });
  return new ProbeResults(pairUp(stdout.split(new RegExp(`\n${marker} (.*)\n`)).slice(1)));
}

function probeScript(probes: readonly Probe[], marker: string, stopsAtError: boolean): Script {
  const all = (kind: 'files' | 'paths' | 'links'): Script =>
    sh.raw([...new Set(probes.flatMap((probe) => probe[kind] ?? []))].join(' '));
  const scripts: Record<string, Script> = {
    // With two files or more, every `head` puts a banner before each.
    files: stopsAtError ? printReadable(all('files')) : sh`head -n 1000000 ${all('files')} /dev/null /dev/null`,
    paths: gathered(sh`for _p in ${all('paths')}; do [ -e "$_p" ] && _lines=$_lines$_p$_nl; done`),
    ...Object.assign({}, ...probes.map((probe) => probe.scripts)),
    // Last, because it leaves the working folder.
    links: gathered(sh`for _p in ${all('links')}; do CDPATH= cd -P "$_p" && _lines=$_lines$_p$_nl$PWD$_nl; done`),
  };
  const sections = Object.entries(scripts).map(([name, script]) => sh`section ${name}; ${script}`.text);
  return sh`
    section() { printf '\n%s %s\n' ${marker} "$1"; }
    has() { command -v "$1" >/dev/null; }
    on_linux() { [ -d /proc/sys/kernel ]; }
    _task_path=$PATH
    {
      ${withBasicPath(withAdminPath(sh.raw(sections.join('\n'))))}
    } 2>/dev/null
    true`;
}

/** The `head` of uutils gives up at a file that opens and cannot be read, as many in /sys do. So it gets none of those. */
function printReadable(files: Script): Script {
  return sh`(set --; _empty=
for _p in ${files}; do
  true <"$_p" || continue
  _line=; if read -r _line <"$_p" || [ -n "$_line" ]; then set -- "$@" "$_p"; else _empty="$_empty
==> $_p <==
"; fi
done
head -n 1000000 "$@" /dev/null /dev/null; printf %s "$_empty")`;
}

/** Prints at once what `loop` adds to `$_lines`, as each write would be a packet of its own. */
function gathered(loop: Script): Script {
  return sh`_lines= _nl=${'\n'}; ${loop}; printf %s "$_lines"`;
}

function pairUp(parts: readonly string[]): Map<string, string> {
  const pairs = new Map<string, string>();
  for (let at = 0; at + 1 < parts.length; at += 2) pairs.set(parts[at]!, parts[at + 1]!);
  return pairs;
}
