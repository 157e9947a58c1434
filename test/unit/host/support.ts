import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { loadSettings, type Settings } from '../../../src/config/settings.ts';
import type { Warn } from '../../../src/errors/error.ts';
import { Connections } from '../../../src/host/connections.ts';
import type { HostPlugins } from '../../../src/host/plugins.ts';
import type { Target } from '../../../src/host/target.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import type { Value } from '../../../src/values/value.ts';

export type Variables = Record<string, Value | undefined>;

export interface RigOptions {
  /** `ANSIBLE_*` settings. */
  settings?: Record<string, string>;
  /** What the operator types, in turn. Without it there is no terminal. */
  answers?: string[];
  passwords?: { connection?: string; become?: string };
  plugins?: (context: { settings: Settings; secrets: Secrets; warn: Warn }) => HostPlugins;
}

export function temporaryFolder() {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'runner-host-')));
  // A shell that was cut off may still be writing there.
  onTestFinished(() => fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 10 }));
  return dir;
}

/** `Connections` as the engine makes them, closed when the test ends. */
export function rig(variables: Variables = {}, options: RigOptions = {}) {
  const dir = temporaryFolder();
  const secrets = new Secrets();
  const questions: string[] = [];
  const warnings: string[] = [];
  const warn = ({ message }: { message: string }) => void warnings.push(message);
  const settings = loadSettings({ env: { ANSIBLE_CONFIG: '/dev/null', ...options.settings }, cwd: dir, warn });
  const prompter = {
    interactive: options.answers !== undefined,
    ask: async (question: string) => (questions.push(question), options.answers?.shift()),
  };
  const plugins = options.plugins?.({ settings, secrets, warn });
  const connections = new Connections({
    settings,
    prompter,
    secrets,
    warn,
    plugins,
    passwords: options.passwords ?? {},
  });
  onTestFinished(() => connections.close());

  const target = ({ vars, ...rest }: Partial<Target> & { vars?: Variables } = {}): Target => {
    const all: Variables = { ansible_remote_tmp: path.join(dir, 'tmp'), ...variables, ...vars };
    const signal = new AbortController().signal;
    return {
      name: 'web',
      variable: (name) => all[name],
      rendering: (work) => work(),
      keywords: {},
      localFolder: dir,
      env: {},
      signal,
      ...rest,
    };
  };
  const host = (overrides?: Parameters<typeof target>[0]) => connections.host(target(overrides));
  return { dir, connections, secrets, questions, warnings, target, host };
}

/** A zombie that nobody has reaped yet counts as gone. */
export function isRunning(pid: number | string) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${Number(pid)}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export const PATIENTLY = { timeout: 60_000, interval: 20 };

/** For a login script: a job that prints on both streams until they are closed. */
export const NOISE = '(while sleep 0.01 && echo stray-noise && echo stray-noise >&2; do :; done) &';
