// Questions about files that are asked in the same tick on the same shell share their scripts, and one round trip.
import { RunnerError } from '../../errors/error.ts';
import { remember } from '../../values/remember.ts';
import type { Account, Reader } from '../host.ts';
import { sh } from '../script.ts';
import { MAX_OUTPUT } from '../session/reply.ts';
import { readLabelRules, type LabelRules } from './labels.ts';
import { commandLines, operand } from './names.ts';
import { survey, type Depth, type PathStatus } from './survey.ts';
import { toolsOf, usePlainPath } from './tools.ts';

/** Ansible shows no diff of anything larger. */
export const MAX_DIFF_BYTES = 104_448;

export interface Flags {
  readonly letters: string;
  readonly version: string;
}

const batches = new WeakMap<Account, InspectionBatch>();

export function batchFor(host: Reader, account: Account): InspectionBatch {
  let batch = batches.get(account);
  if (!batch) {
    // The next tick comes after every promise that is ready now, such as those of a loop's other items.
    const gathered = new Promise<void>((resolve) => process.nextTick(resolve)).then(() => void batches.delete(account));
    batches.set(account, (batch = new InspectionBatch(host, account, gathered)));
  }
  return batch;
}

const NOT_A_FILE = 3;

function explainSize(path: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof RunnerError && error.code === 'output-too-large')) throw error;
    const message = `${path} is larger than ${MAX_OUTPUT / 2 ** 20} MiB, the limit for a file that is read or edited`;
    throw new RunnerError('file-too-large', message, { hint: 'Use fetch to get it, or a command to edit it.' });
  };
}

/** The questions of one tick. Each is asked once. */
export class InspectionBatch {
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly #paths = new Map<string, Set<string>>();

  constructor(
    private readonly host: Reader,
    private readonly account: Account,
    private readonly gathered: Promise<void>,
  ) {}

  sight(path: string, depth: Depth): Promise<PathStatus> {
    const key = `sight ${depth.follow} ${depth.algorithm}`;
    return this.#together(key, path, (line) => survey(this.host, this.account, line, depth));
  }

  labelRules(path: string): Promise<LabelRules> {
    return this.#together('labels', path, (line) => readLabelRules(this.host, this.account, line));
  }

  read(path: string, forDiff: boolean): Promise<Buffer | undefined> {
    return this.#once(`read ${forDiff} ${path}`, async () => {
      const file = operand(path);
      const print = forDiff ? sh`head -c ${MAX_DIFF_BYTES + 1} ${file} || exit ${NOT_A_FILE}` : sh`cat ${file}`;
      const script = sh`${usePlainPath(this.account)}; [ -f ${file} ] || exit ${NOT_A_FILE}; ${print}`;
      const { rc, bytes } = await this.host.query(script, { ok: [0, NOT_A_FILE], reads: [] }).catch(explainSize(path));
      return rc === NOT_A_FILE || (forDiff && bytes.length > MAX_DIFF_BYTES) ? undefined : bytes;
    });
  }

  flags(path: string): Promise<Flags | undefined> {
    return this.#once(`flags ${path}`, async () => {
      const file = operand(path);
      const script = sh`${usePlainPath(this.account)}; [ -e ${file} ] && { lsattr -vd ${file} || lsattr -d ${file}; }`;
      const { rc, stdout } = await this.host.query(script, { ok: 'any', reads: [] });
      const [, version = '', letters = ''] = /^\s*(?:(\d+)\s+)?(\S*)/.exec(stdout)!;
      return rc === 0 ? { letters: letters.replaceAll('-', ''), version } : undefined;
    });
  }

  async number(kind: 'user' | 'group', name: string): Promise<Record<string, number>> {
    const { account } = this;
    if (/^\d+$/.test(name)) return {};
    if (name === 'root' && (kind === 'user' || account.tools !== 'bsd')) return { [`${kind} root`]: 0 };
    return this.#once(`${kind} ${name}`, async () => {
      const find = kind === 'user' ? sh`printf ::; id -u -- "$name"` : toolsOf(account).findGroup;
      const { stdout } = await this.host.query(sh`${usePlainPath(account)}; name=${name}; ${find}`, {
        ok: 'any',
        reads: [],
      });
      const digits = /^[^:]*:[^:]*:(\d+)/.exec(stdout)?.[1];
      return digits === undefined ? {} : { [`${kind} ${name}`]: Number(digits) };
    });
  }

  async #together<T>(key: string, path: string, ask: (paths: string[]) => Promise<T[]>): Promise<T> {
    const paths = remember(this.#paths, key, () => new Set()).add(path);
    const answers = await this.#once(key, async () => {
      const inOrder = (await Promise.all(commandLines(paths).map(ask))).flat();
      return new Map(Array.from(paths, (name, index) => [name, inOrder[index]!]));
    });
    return answers.get(path)!;
  }

  #once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    return remember(this.#answers, key, () => this.gathered.then(ask)) as Promise<T>;
  }
}
