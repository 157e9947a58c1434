// Keeps two runs that both ask for it, such as those of `runner apply`, from working on one machine at once.
import { randomBytes, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../errors/error.ts';
import { remember } from '../values/remember.ts';
import type { Connection } from './connection.ts';
import type { Account, Output } from './host.ts';
import { claimCode, CLAIM_SECONDS, HELD, releaseCode, type Claim } from './lock-code.ts';
import type { ShellOptions } from './options.ts';
import type { Script } from './script.ts';
import { SHUTDOWN_TIMEOUT_MS, type ShellSession } from './session/session.ts';
import type { Target } from './target.ts';
import { LOCAL_MACHINE } from './transports/transport.ts';
import { atMost } from './waiting.ts';

const RENEWAL_MS = (CLAIM_SECONDS * 1000) / 4;
const RETRY_MS = 1000;

/** Is told when the wait for a lock begins. */
export type OnWait = (host: string, holder: string) => void;

export interface Placement {
  readonly connection: Connection;
  readonly shell: ShellOptions;
  /** Which machine that is. */
  readonly machine: string;
}

interface Lock {
  /** The latest way to the machine that a task has used. */
  name: string;
  placement: Placement;
  /** For root's claim, the login user's. The shells of `become` come and go, so both last as long as the login shell. */
  readonly login?: Lock | undefined;
  /** The shell whose life is the claim's. It is unset after an attempt that failed. */
  session?: ShellSession | undefined;
  process?: string;
  renewed: number;
  claiming?: Promise<void> | undefined;
  refusal?: Refusal;
}

type Answer = Output & { readonly session: ShellSession; readonly started: number };

export class MachineLocks {
  private readonly locks = new Map<string, Lock>();
  private readonly claim: Claim;
  private isReleased = false;
  private readonly closed = new AbortController();
  private readonly renewals = setInterval(() => this.renewAll(), RENEWAL_MS).unref();

  /**
   * `holder` says who holds the locks and since when. `folder` is where the machines keep them. With `onWait`, a lock is
   * waited for until the claim of a run that was killed must have lapsed.
   */
  constructor(
    holder: string,
    folder: string,
    private readonly onWait?: OnWait,
  ) {
    this.claim = { holder: holder.replace(/\p{Cc}/gu, ' '), folder, id: randomBytes(8).toString('hex') };
  }

  /** By host, why its machine's lock could not be had. */
  get refusals(): Map<string, Refusal> {
    return new Map([...this.locks.values()].flatMap(({ name, refusal }) => (refusal ? [[name, refusal]] : [])));
  }

  /** Takes the lock, or regains it after a restart or a new connection. There is nothing to wait for while it is held. */
  hold({ name, isDelegate }: Target, placement: Placement): Promise<void> | undefined {
    // Runs on different sites share their controller, and delegate to it.
    if (isDelegate && placement.machine === LOCAL_MACHINE) return undefined;
    const { machine, shell } = placement;
    const asLogin = this.holdAs(machine, name, { ...placement, shell: { ...shell, become: undefined } });
    if (shell.become?.user !== 'root') return asLogin;
    // Other login users heed only root's claim.
    const asRoot = (): Promise<void> | undefined =>
      this.holdAs(`root on ${machine}`, name, placement, this.locks.get(machine));
    return asLogin ? asLogin.then(asRoot) : asRoot();
  }

  private holdAs(key: string, name: string, placement: Placement, login?: Lock): Promise<void> | undefined {
    const lock = remember(this.locks, key, (): Lock => ({ name, placement, login, renewed: 0 }));
    if (lock.refusal) return Promise.reject(lock.refusal);
    Object.assign(lock, { name, placement });
    return isHeld(lock) ? undefined : this.renew(lock);
  }

  /** A claim that cannot be removed ends with its shell. */
  async release(): Promise<void> {
    clearInterval(this.renewals);
    this.isReleased = true;
    const releases = Array.from(this.locks.values(), async (lock) => {
      await lock.claiming;
      if (lock.session?.usable) await this.send(lock, (account) => releaseCode(this.claim, account));
    });
    await atMost(SHUTDOWN_TIMEOUT_MS, Promise.allSettled(releases));
    this.closed.abort(new Error('the locks have been released'));
  }

  /** A login that has failed is not tried again until a task needs it, since hosts ban those who keep trying. */
  private renewAll(): void {
    for (const lock of this.locks.values()) if (lock.session) this.renew(lock).catch(() => {});
  }

  private renew(lock: Lock): Promise<void> {
    return (lock.claiming ??= this.take(lock).finally(() => (lock.claiming = undefined)));
  }

  private async take(lock: Lock): Promise<void> {
    const { name, login } = lock;
    try {
      await login?.claiming;
      const { session, started, rc, stdout, stderr } = await this.contend(lock);
      if (rc === 0)
        return void Object.assign(lock, {
          session: login ? login.session : session,
          process: stdout,
          renewed: started,
        });
      throw ((login ?? lock).refusal =
        rc === HELD
          ? new Refusal('host-locked', `${name} is locked by ${stdout}`, {
              hint: 'Wait for that run to end. The lock goes with it, however it ends.',
            })
          : new Refusal('lock-unwritable', `${name} cannot be locked: ${stderr.trim()}`, {
              hint: 'Set RUNNER_LOCK_FOLDER to a folder that every login user can write to.',
            }));
    } catch (error) {
      lock.session = undefined;
      throw error;
    }
  }

  private async contend(lock: Lock): Promise<Answer> {
    const claim = (): Promise<Answer> =>
      this.send(lock, (account) => claimCode(this.claim, account, isHeld(lock), lock.login?.process));
    let answer = await claim();
    // Two runs that claim at the same moment both give way.
    if (answer.rc === HELD) answer = await sleep(randomInt(20, 300)).then(claim);
    if (answer.rc !== HELD || !this.onWait) return answer;
    this.onWait(lock.name, answer.stdout);
    const deadline = Date.now() + CLAIM_SECONDS * 1000 + RETRY_MS;
    while (answer.rc === HELD && answer.started < deadline && !this.isReleased)
      answer = await sleep(RETRY_MS).then(claim);
    return answer;
  }

  private send({ placement }: Lock, code: (account: Account) => Script): Promise<Answer> {
    const { signal } = this.closed;
    const lease = placement.connection.pool(placement.shell).lease({}, signal);
    const work = async (session: ShellSession): Promise<Answer> => ({
      started: Date.now(),
      ...(await session.send({ kind: 'query', code: code(session.account).text, env: {} })),
      session,
    });
    return lease.use(work, { signal });
  }
}

function isHeld({ session, renewed, login }: Lock): boolean {
  if (login && login.session !== session) return false;
  return session?.usable === true && Date.now() - renewed < 3 * RENEWAL_MS;
}
