// What EC2's errors mean, and which are worth another try.
import { setTimeout as sleep } from 'node:timers/promises';

const TRIES = 8;
const FIRST_PAUSE_MS = 100;

const NO_ROOM_IN_ZONE = ['InsufficientInstanceCapacity', 'Unsupported'];
const NO_QUOTA_IN_REGION = ['InstanceLimitExceeded', 'VcpuLimitExceeded'];

export class Ec2Error extends Error {
  constructor(
    readonly region: string,
    action: string,
    readonly code: string,
    detail: string,
    /** Whether the same request might succeed later. */
    readonly isTransient = false,
    /** Whether some try may have taken effect although we heard nothing of it. */
    readonly isUncertain = false,
  ) {
    super(`${action} in ${region}: ${code}: ${detail}`);
  }

  /** Where there is no capacity to be had, if that is what this says. */
  get rulesOut(): 'zone' | 'region' | undefined {
    if (NO_ROOM_IN_ZONE.includes(this.code)) return 'zone';
    return NO_QUOTA_IN_REGION.includes(this.code) ? 'region' : undefined;
  }
}

interface SdkError extends NodeJS.ErrnoException {
  readonly $metadata?: { readonly httpStatusCode?: number };
}

/** Repeats a request after a transient failure. An interrupt ends the repeats, but never a request that is under way. */
export async function withRetries<T>(
  region: string,
  action: string,
  send: () => Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  signal?.throwIfAborted();
  let isUncertain = false;
  for (let tries = 1; ; tries++) {
    try {
      return await send();
    } catch (error) {
      const { name, code = name, message, $metadata } = error as SdkError;
      const status = $metadata?.httpStatusCode;
      const isThrottled = name === 'RequestLimitExceeded';
      // Without an error's status, the network failed or the reply was cut short.
      const wasRefused = status !== undefined && status >= 300 && status < 500;
      const isTransient = isThrottled || !(wasRefused || NO_ROOM_IN_ZONE.includes(name));
      isUncertain ||= isTransient && !isThrottled;
      if (isTransient && tries < TRIES && (await pause(tries, signal))) continue;
      throw new Ec2Error(region, action, code, message, isTransient, isUncertain);
    }
  }
}

/** Twice as long each time, with jitter. False if it was interrupted. */
export function pause(tries: number, signal?: AbortSignal): Promise<boolean> {
  const milliseconds = FIRST_PAUSE_MS * 2 ** (tries - 1) * (0.5 + Math.random() / 2);
  return sleep(milliseconds, true, { signal }).catch(() => false);
}
