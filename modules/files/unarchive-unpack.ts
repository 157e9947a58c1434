import { defineOperation, fail, sh, type Fields, type Output } from 'playbook-runner';
import { foreseeUnpacking, mayTryOut, UNICODE } from './unarchive-trial.ts';

export interface Unpack {
  /** The archive and the folder, as absolute paths on the host. */
  readonly src: string;
  readonly dest: string;
  /** What unpacking leaves, relative to `dest`. */
  readonly paths: readonly string[];
  /** Those of them that are missing from `dest`, or differ. */
  readonly outdated: readonly string[];
  /** The words of the tar or unzip command. */
  readonly command: readonly string[];
  /** The task's own options among them. */
  readonly extra_opts?: readonly string[] | undefined;
}

export const unpack = defineOperation<Unpack, Fields>({
  name: 'unpack',
  resources: ({ dest }) => [`file:${dest}`],
  diff: ({ dest, outdated }) => [{ subject: dest, note: outdated.map((path) => `unpack ${path}\n`).join('') }],
  foresee: foreseeUnpacking,
  inverse: ({ dest, paths, extra_opts = [] }) => [
    { subject: dest, members: paths },
    ...extra_opts.filter(mayGoBeyondMembers).map((option) => ({
      subject: `the option ${option.split('=')[0]}`,
      irreversible: 'it may change more than the members of the archive',
    })),
  ],
  async apply(data, host) {
    const env = data.command[0] === 'unzip' ? UNICODE : {};
    return extractResults(data, await host.run(sh`${data.command}`, { ok: 'any', env }));
  },
  fields: (extract_results) => ({ extract_results }),
});

function mayGoBeyondMembers(option: string): boolean {
  return (
    !mayTryOut([option]) &&
    !/^(?:-[akmnuvzJ]+|--(?:keep-|skip-old|touch|verbose|warning|gzip|bzip2|xz|zstd).*)$/.test(option)
  );
}

/** Fails the task if the command did. */
export function extractResults(
  { src, dest, command }: Omit<Unpack, 'paths' | 'outdated'>,
  { rc, stdout, stderr }: Output,
): Fields {
  const results = { cmd: command, rc, out: stdout, err: stderr };
  return rc === 0
    ? results
    : fail(`failed to unpack ${src} to ${dest}: ${stderr.trim()}`, { extract_results: results });
}
