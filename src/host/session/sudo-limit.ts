// sudo's `command_timeout` is meant for one task, but counts from the start of the shell that all tasks share.
// Where there is one, a task gets a new shell, as it gets a new sudo from Ansible.
import { RunnerError } from '../../errors/error.ts';

/** What the shells on one connection have learnt. */
export interface SudoLimit {
  /** A shell that may read sudoers has found a limit there. */
  isKnown: boolean;
  /** A shell was ended from outside. */
  isSuspected: boolean;
}

/** A shell that is younger than this serves the next task too, since it has nearly all of its time left. */
export const FRESH_SHELL_MS = 500;

/** Prints something if sudoers can be read and sets a limit. */
export const FIND_SUDO_LIMIT =
  "grep -lsE '^[^#]*(command_timeout|TIMEOUT) *=' /etc/sudoers /etc/sudoers.d/* /usr/local/etc/sudoers";

export function shellLost(limit: SudoLimit | undefined, ageMs: number): RunnerError {
  const message = 'the shell on the host ended in the middle of a command';
  if (!limit) return new RunnerError('shell-lost', message);
  const age = `${message}, ${Math.round(ageMs / 1000)} seconds after sudo started it`;
  return new RunnerError('shell-lost', limit.isKnown ? `${age}: sudoers sets a command_timeout` : age, {
    hint: `${limit.isKnown ? 'Raise the limit' : 'If sudoers sets a command_timeout, raise it'}, or give the task "async".`,
  });
}
