// The names below a folder.
import { Writable } from 'node:stream';
import { decodeUtf8 } from '../../text/stray-bytes.ts';
import type { Reader } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { anchored, word } from './names.ts';
import { listPlanned } from './planned/listing.ts';
import { plannedView } from './planned/view.ts';
import { usePlainPath } from './tools.ts';

export interface ListOptions {
  /** How many levels down to go; all of them by default. */
  readonly depth?: number | undefined;
  /** Go into linked folders too. */
  readonly follow?: boolean | undefined;
}

export interface Listing {
  /** Relative to the folder, and sorted so that a folder comes before what it holds. */
  readonly names: readonly string[];
  /** What the host said of the parts that it could not list; empty if there were none. */
  readonly problems: string;
}

/** Lists what is below `folder`, which may be a link. Anything but a folder has nothing below it. */
export async function listFolder(host: Reader, folder: string, options: ListOptions = {}): Promise<Listing> {
  const view = await plannedView(host, folder);
  if (!view) return listOnHost(host, folder, options);
  return listPlanned(view.tree, folder, options, (path, depth) => listOnHost(host, path, { depth }));
}

async function listOnHost(host: Reader, folder: string, { depth, follow }: ListOptions): Promise<Listing> {
  const chunks: Buffer[] = [];
  const sink = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      chunks.push(chunk);
      done();
    },
  });
  const find = sh`find ${follow && '-L'} . ${depth !== undefined && ['-maxdepth', depth]} -print0`;
  const script = sh`${usePlainPath(await host.account())}; folder=${word(anchored(folder))}
[ -d "$folder" ] || exit 0; cd -P "$folder" || exit 1
if command -v find >/dev/null; then ${find}; else ${walk({ depth, follow })}; fi`;
  const { rc, stderr } = await host.query(script, { sink, ok: [0, 1], reads: [] });
  const found = decodeUtf8(Buffer.concat(chunks)).split('\0');
  const names = found.filter((name) => name.startsWith('./')).map((name) => name.slice(2));
  return { names: names.sort(), problems: rc === 0 ? '' : stderr.trim() };
}

/** For a host without `find`. The function takes a folder, then the folders above it, and prints as `find` would. */
function walk({ depth, follow }: ListOptions): Script {
  return sh`walk() {
  ${depth !== undefined && sh`[ $# -le ${depth} ] || return 0`}
  [ -r "$1" ] && [ -x "$1" ] || { printf '%s: Permission denied\n' "$1" >&2; failed=1; return; }
  for name in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    [ -e "$name" ] || [ -L "$name" ] || continue
    if [ -d "$name" ] ${!follow && sh`&& [ ! -L "$name" ]`}; then
      for above; do
        [ ! "$name" -ef "$above" ] || { printf '%s: File system loop detected\n' "$name" >&2; failed=1; continue 2; }
      done
      printf '%s\0' "$name"
      walk "$name" "$@"
    else
      printf '%s\0' "$name"
    fi
  done
}
failed=0; walk .; exit $failed`;
}
