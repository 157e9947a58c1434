// The release of ansible-core that runner reports, and whose answer it gives where releases disagree.
import { text, type Kind } from './kinds.ts';

export const DEFAULT_RELEASE = '2.20.3';

const [OLDEST_MINOR, NEWEST_MINOR] = [14, 22];

/** Always with three numbers, as in `2.21.0`. */
export const release: Kind<string> = (given, origin) => {
  const [, minor, revision = '0'] = /^2\.([1-9]\d)(?:\.(0|[1-9]\d{0,2}))?$/.exec(text(given, origin).trim()) ?? [];
  if (minor === undefined || Number(minor) < OLDEST_MINOR || Number(minor) > NEWEST_MINOR) {
    const hint = `Give one from 2.${OLDEST_MINOR} to 2.${NEWEST_MINOR}, such as 2.18.6.`;
    origin.refuse('is not a release of ansible-core that runner knows', hint);
  }
  return `2.${minor}.${revision}`;
};

/** `reported` is the setting `RUNNER_ANSIBLE_VERSION`. */
export function isAtLeast(reported: string, since: `2.${number}`): boolean {
  const minorOf = (version: string): number => Number(version.split('.')[1]);
  return minorOf(reported) >= minorOf(since);
}
