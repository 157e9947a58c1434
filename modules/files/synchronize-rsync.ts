// Running rsync, on the controller or on a delegate.
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { defineOperation, fail, foreseeFiles, sh, type Output, type Reader } from 'playbook-runner';

export interface Transfer {
  /** As rsync takes them: a path on another machine has its name in front. */
  readonly source: string;
  readonly destination: string;
  readonly options: readonly string[];
  /** Otherwise it runs on the task's host, which is a delegate. */
  readonly onController: boolean;
  readonly env: Readonly<Record<string, string>>;
  /** Only in a plan: where it writes on the task's host. */
  readonly foreseen?: { readonly writes: readonly string[] } | undefined;
}

export interface Report extends Omit<Output, 'bytes'> {
  readonly cmd: string;
}

/** Only rsync can tell what it changes, so the diff is made from its report. */
export const rsync = defineOperation<Transfer, Report>({
  name: 'rsync',
  resources: ({ destination }) => [`rsync:${destination}`],
  diff: () => [],
  foresee: ({ foreseen }, context) => foreseeFiles(context, { mayEdit: foreseen?.writes }).then(() => null),
  async apply(transfer, host, context) {
    const words = wordsOf(transfer);
    const output = transfer.onController
      ? await runOnController(words, transfer.env, context.beginChange())
      : await host.run(sh`${words}`, { ok: 'any' });
    return { ...output, cmd: commandOf(transfer) };
  },
});

export async function dryRun(host: Reader, transfer: Transfer, signal: AbortSignal): Promise<Report> {
  const words = wordsOf({ ...transfer, options: ['--dry-run', ...transfer.options] });
  // In the C locale of a query, rsync would escape names beyond ASCII.
  const output = transfer.onController
    ? await runOnController(words, transfer.env, signal)
    : await host.query(sh`${words}`, { ok: 'any', env: { LC_ALL: '' }, reads: [] });
  return { ...output, cmd: sh`${words}`.text };
}

export function commandOf(transfer: Transfer): string {
  return sh`${wordsOf(transfer)}`.text;
}

function wordsOf({ options, source, destination }: Transfer): string[] {
  return ['rsync', ...options, '--', source, destination];
}

async function runOnController(
  [program, ...words]: readonly string[],
  env: Transfer['env'],
  signal: AbortSignal,
): Promise<Omit<Output, 'bytes'>> {
  const child = spawn(program!, words, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // The terminal's Ctrl-C must not reach it: the run decides how it ends.
    detached: true,
    signal,
  });
  const ended = new Promise<number>((done, failed) => child.on('error', failed).on('close', (code) => done(code ?? 1)));
  try {
    const [rc, stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    return { rc, stdout, stderr };
  } catch (error) {
    signal.throwIfAborted();
    fail(`rsync could not be started on the controller: ${(error as Error).message}`);
  }
}
