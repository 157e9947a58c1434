// A program that reads `--output json`, `ndjson` or `--junit` gets a whole document however the run ends.
import { loadSettings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { startReporting, type Reporting } from '../../report/reporting.ts';
import type { ReportingOptions } from '../../report/views.ts';
import { Secrets } from '../../values/secrets.ts';
import { INTERRUPTED, SIGNALS } from '../interrupt.ts';
import { printError } from '../perform.ts';

export const INTERNAL_ERROR = { code: 'internal-error', message: 'runner ended unexpectedly; see its standard error' };

/** Reports an error that came before there were settings or listeners, and gives its exit code. */
export async function reportEarlyError(
  error: unknown,
  options: Omit<ReportingOptions, 'settings' | 'secrets'>,
): Promise<number> {
  if (!(error instanceof RunnerError)) throw error;
  const { ANSIBLE_STDOUT_CALLBACK, NO_COLOR } = process.env;
  const env = { HOME: '/', ANSIBLE_CONFIG: '/dev/null', ANSIBLE_STDOUT_CALLBACK, NO_COLOR };
  const plain = { ...options, settings: loadSettings({ env, cwd: '/', warn() {} }), secrets: new Secrets() };
  // The error may be that the JUnit file cannot be written.
  const reporting = await startReporting(plain).catch(() => startReporting({ ...plain, junit: undefined }));
  reporting.emit({ type: 'error', problem: error });
  await reporting.close().catch(printError);
  return error.exitCode;
}

export interface ExitWatch {
  /** Fires on a signal that comes while the project loads. */
  readonly loading: AbortSignal;
  /** The engine has taken over the signals. */
  leaveSignals(): void;
  stop(): void;
}

/** Ends the documents if the process exits first: on a signal while the project loads, on a second signal, or in a crash. */
export function watchExit(reporting: Reporting): ExitWatch {
  const loading = new AbortController();
  function exit(): never {
    loading.abort();
    process.exit(INTERRUPTED);
  }
  const abandon = (status: number): void =>
    reporting.abandon(
      status === INTERRUPTED ? { code: 'interrupted', message: 'the run was interrupted' } : INTERNAL_ERROR,
    );
  if (reporting.hasDocument) {
    for (const name of SIGNALS) process.on(name, exit);
    process.on('exit', abandon);
  }
  const leaveSignals = (): void => SIGNALS.forEach((name) => process.off(name, exit));
  return {
    loading: loading.signal,
    leaveSignals,
    stop() {
      leaveSignals();
      process.off('exit', abandon);
    },
  };
}
