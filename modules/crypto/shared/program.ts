// Scripts that handle keys and passphrases, which must stay out of command lines and out of others' reach.
import { encodeText, fail, hasProgram, inspectFile, queryProgram, sh, succeeds, Unsupported } from 'playbook-runner';
import { withAdminPath, type Content, type Output, type Reader, type Script } from 'playbook-runner';

/** Where a file's content is: on the host, or with the task. */
export type Source = { readonly path: string } | { readonly text: string };

export interface PrivateScript {
  readonly command: Script;
  readonly stdin: Buffer;
}

/** Runs `script` in a subshell that has read `values` from its input, as variables of those names. */
export function withValues(values: Readonly<Record<string, string | undefined>>, script: Script): PrivateScript {
  const lines = Object.entries(values).map(([name, value = '']) => sh`${sh.raw(name)}=${value}`.text);
  // The last line shows that the input was not cut short.
  const stdin = encodeText([...lines, 'whole=yes\n'].join('\n'));
  const start = sh`set +C; umask 077; whole=; eval "$(cat)" 2>/dev/null && [ "$whole" = yes ] || exit 1`;
  return { command: sh`(${start}; ${withAdminPath(script)})`, stdin };
}

/** Makes the private folder `$work` in `$scratch`, which goes when the script ends. */
export const MAKE_WORK_FOLDER = sh`work=$(mktemp -d "$scratch/key.XXXXXX") || exit; trap 'rm -rf "$work"' EXIT`;

/** With the values of `sourceValues`, leaves the content at `$path`. */
export const OPEN_SOURCE = sh`[ -n "$path" ] || { [ -n "$work" ] || { ${MAKE_WORK_FOLDER}; }
path=$work/source; printf %s "$text" >"$path" || exit; }`;

export function sourceValues(source: Source | undefined, scratch: string): Record<string, string | undefined> {
  const { path, text }: { path?: string; text?: string } = source ?? {};
  // OpenSSL would take a relative name such as "file:key" for a URL.
  return { scratch, work: '', path: path?.replace(/^(?!\/)/, './'), text };
}

/** What the script prints, as content that the host writes by itself and that a plan does not claim to know. */
export function printedBy({ command, stdin }: PrivateScript): Content {
  return { command, stdin, checksum: undefined };
}

const NOT_FOUND = 127;

/** The script may fail, but `program` must be there. It reads only a `Source`, which already allows for planned changes. */
export async function ask(host: Reader, program: string, { command, stdin }: PrivateScript): Promise<Output> {
  const script = sh`${hasProgram(program)} || exit ${NOT_FOUND}; ${command}`;
  const output = await queryProgram(host, script, { stdin, ok: 'any', reads: [] });
  if (output.rc !== NOT_FOUND) return output;
  await requireTool(host, program);
  host.forecast?.dependOn(['package:*']);
  return fail(output.stderr || `${program} is not installed`);
}

/** In a plan it is enough that an earlier task may install it. */
export async function requireTool(host: Reader, program: string): Promise<void> {
  if (await succeeds(host, hasProgram(program), [])) return;
  const planned = host.forecast && (await inspectFile(host, `/usr/bin/${program}`, { uses: ['kind'] }));
  if (!planned?.exists && !planned?.unknown?.kind) throw new Unsupported(`a host without ${program}`);
}

/** For a write that only a plan or check mode comes to, because what it is made from is not there yet. */
export const NOT_YET_KNOWN: PrivateScript = withValues({}, sh`false`);
