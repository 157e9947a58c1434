// The user's key to their journals. It lives apart from them, so that a copy of the state folder gives nothing away.
import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeLocalFolder, userFolder } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';

const VARIABLE = 'RUNNER_JOURNAL_KEY';
const SHORTEST_KEY = 32;

/** Takes the key out of the environment, which local tasks inherit and facts report. */
export function takeKeyFromEnvironment(): string | undefined {
  const key = process.env[VARIABLE];
  delete process.env[VARIABLE];
  return key || undefined;
}

/** The given key, or else that of the user's key file, which is made on first use. */
export function journalKey(given: string | undefined, settings: Settings): string {
  const path = settings.get('RUNNER_JOURNAL_KEY_FILE') ?? join(userFolder('XDG_CONFIG_HOME', '.config'), 'journal.key');
  if (given === undefined && !existsSync(path)) makeKeyFile(path);
  const key = (given ?? readFileSync(path, 'utf8')).trim();
  if (key.length >= SHORTEST_KEY) return key;
  throw new RunnerError(
    'bad-journal-key',
    `the key in ${given ? VARIABLE : path} has under ${SHORTEST_KEY} characters`,
    {
      hint: 'Make one with "openssl rand -hex 32".',
    },
  );
}

/** Of two runs that make it at once, one wins and both use its key. */
function makeKeyFile(path: string): void {
  makeLocalFolder(dirname(path), 0o700);
  const draft = `${path}.${randomBytes(6).toString('hex')}`;
  try {
    writeFileSync(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flag: 'wx', flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
