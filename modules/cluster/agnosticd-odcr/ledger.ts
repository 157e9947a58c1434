// Everything that one run of the module creates and cancels goes through here, so that nothing is left to be billed.
import type { Fields } from 'playbook-runner';
import type { Region } from './ec2.ts';
import type { Entry } from './request.ts';
import { Ec2Error, pause } from './retry.ts';

export interface Attempt {
  readonly region: string;
  readonly zone: string | null;
  readonly group: string;
  readonly instance_type: string | null;
  readonly code: string;
}

/** A failure of the request as a whole, where `Ec2Error` is that of one call. */
export class BookingError extends Error {
  constructor(
    message: string,
    readonly region?: string,
  ) {
    super(message);
  }
}

const NOT_FOUND = 'InvalidCapacityReservationId.NotFound';
/** EC2 takes a moment to know of a new reservation everywhere. These tries span a few seconds. */
const TRIES_WHILE_LAGGING = 6;

export class Ledger {
  changed = false;
  readonly attempts: Attempt[] = [];
  readonly cancelled: string[] = [];
  /** What may still be active although it should not be, each with the reason. */
  readonly leftovers: string[] = [];
  /** Made by this run, and not yet given up. */
  readonly #made = new Map<string, Region>();
  /** Given up already, or held before this run. A rollback leaves these alone. */
  readonly #known = new Set<string>();
  /** Where a create may have succeeded without our learning its id. */
  #uncertain: Region | undefined;

  /** In a dry run it records what would be done, and sends nothing. */
  constructor(
    readonly isDry: boolean,
    readonly signal: AbortSignal,
  ) {}

  /** For the task's result. */
  fields(): Fields {
    return { changed: this.changed, cancelled_ids: this.cancelled, attempts: this.attempts };
  }

  /** The new ids, or undefined if the reservation failed. */
  async create(region: Region, entry: Entry, group: string, zone: string, end: Date): Promise<string[] | undefined> {
    if (this.isDry) {
      this.changed = true;
      return [];
    }
    const id = await region.create(entry, group, zone, end, this.signal).catch((error: unknown) => {
      if (error instanceof Ec2Error && error.isUncertain && !error.rulesOut) this.#uncertain = region;
      throw error;
    });
    if (id === undefined) return undefined;
    this.changed = true;
    this.#made.set(id, region);
    return [id];
  }

  async extend(region: Region, id: string, end: Date): Promise<void> {
    if (!this.isDry) await region.extend(id, end, this.signal);
    this.changed = true;
  }

  async shrink(region: Region, id: string, count: number): Promise<void> {
    try {
      if (!this.isDry) await region.resize(id, count);
      this.changed = true;
    } catch (error) {
      if (!(error instanceof Ec2Error)) throw error;
      this.leftovers.push(`all of ${id}, of which ${count} are wanted (${error.message})`);
    }
  }

  /** Names reservations that no rollback may cancel. */
  spare(ids: readonly string[]): void {
    for (const id of ids) this.#known.add(id);
  }

  /** From here on, what this run has made stays whatever happens, since what it replaces is about to be released. */
  commit(): void {
    this.signal.throwIfAborted();
    this.#made.clear();
  }

  /** Tries every one, whatever becomes of the others. */
  async cancel(region: Region, ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      const isNew = this.#made.delete(id);
      this.#known.add(id);
      try {
        if (!this.isDry && !(await cancelOne(region, id, isNew))) continue;
        this.changed = true;
        this.cancelled.push(id);
      } catch (error) {
        if (!(error instanceof Ec2Error)) throw error;
        this.leftovers.push(`${id} (${error.message})`);
      }
    }
  }

  /** Booking more while something could not be cancelled would pay for both. */
  requireClean(region: string): void {
    if (this.leftovers.length > 0) throw new BookingError(`Not everything could be cancelled in ${region}`, region);
  }

  /** Cancels all that this run has made. */
  async rollBack(): Promise<void> {
    for (const [id, region] of this.#made) await this.cancel(region, [id]);
    const region = this.#uncertain;
    this.#uncertain = undefined;
    if (region) await this.#cancelUnrecorded(region);
  }

  async #cancelUnrecorded(region: Region): Promise<void> {
    try {
      for (let tries = 1; tries <= TRIES_WHILE_LAGGING; tries++) {
        const strays = (await region.owned()).map(({ id }) => id).filter((id) => !this.#known.has(id));
        if (strays.length > 0) return await this.cancel(region, strays);
        if (tries < TRIES_WHILE_LAGGING) await pause(tries);
      }
    } catch (error) {
      if (!(error instanceof Ec2Error)) throw error;
      this.leftovers.push(`a reservation whose id never arrived (${error.message})`);
    }
  }
}

/** False if it was gone already. */
async function cancelOne(region: Region, id: string, isNew: boolean): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    try {
      await region.cancel(id);
      return true;
    } catch (error) {
      if (!(error instanceof Ec2Error)) throw error;
      if (error.code !== NOT_FOUND) {
        const state = await region.stateOf(id).catch(() => undefined);
        if (state !== 'cancelled' && state !== 'expired') throw error;
        // If a reply was lost, the try before this one is what cancelled it.
        return isNew || error.isUncertain;
      }
      if (!isNew) return false;
      if (tries === TRIES_WHILE_LAGGING) throw error;
      await pause(tries);
    }
  }
}
