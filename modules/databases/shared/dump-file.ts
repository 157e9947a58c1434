// Feeds a file of SQL on the host to a client.
import { posix } from 'node:path';
import {
  defineOperation,
  fail,
  inspectFile,
  requireProgram,
  sh,
  type Output,
  type Reader,
  type Script,
} from 'playbook-runner';
import { accepted, type Client } from './client.ts';
import { cannotUndo } from './statements.ts';

const DECOMPRESSORS: Readonly<Record<string, string>> = { '.gz': 'gzip', '.bz2': 'bzip2', '.xz': 'xz', '.zst': 'zstd' };

interface Load {
  readonly client: Client;
  readonly database: string;
  readonly path: string;
  /** Where the client starts, for a file that reads others. */
  readonly folder?: string | undefined;
  /** Stands for all that is on the server. */
  readonly resource: string;
}

export const loadDump = defineOperation<Load, Output>({
  name: 'database.load',
  resources: ({ resource }) => [resource],
  diff: ({ client, database, path }) => [{ subject: `${client.product} database ${database}`, note: `runs ${path}` }],
  async apply({ client, path, folder = '.' }, host) {
    const program = DECOMPRESSORS[posix.extname(path)];
    const consume = client.prelude ? sh.pipe(withPrelude(client.prelude), client.script) : client.script;
    const feed = program
      ? sh`${requireProgram(program)}; ${sh.pipe(sh`${program} -dc <${path}`, sh`(${consume})`)}`
      : sh`(${consume}) <${path}`;
    const output = await host.run(sh`cd -- ${folder} || exit 1; ${feed}`, { env: client.secrets, ok: 'any' });
    return accepted(output, `Cannot load ${path}`);
  },
  fields: ({ stdout, stderr, rc }) => ({ msg: stdout, stderr, rc }),
  inverse: ({ client, database, path }) => [cannotUndo(client, 'database', database, `${path} was loaded into it`)],
});

/** Copies its input after the prelude. A client would pass over a byte order mark only at the very start. */
function withPrelude(prelude: string): Script {
  return sh`printf %s ${prelude}; start=$(dd bs=1 count=3 2>/dev/null; echo .)
[ "$start" = "$(printf '\357\273\277.')" ] || printf %s "\${start%.}"; cat`;
}

/** A problem for the plan, if the file is not there. */
export async function checkDump(host: Reader, path: string): Promise<{ message: string } | undefined> {
  const file = await inspectFile(host, path, { follow: true });
  if (file.isFolder) fail(`target ${path} is a folder`);
  return file.exists ? undefined : { message: `target ${path} does not exist on the host` };
}
