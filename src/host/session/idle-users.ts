// Ansible leaves no process behind, whereas an idle `become` shell keeps its account in use and its folder busy.
import type { Command } from './protocol.ts';

const NEEDS_NO_PROCESSES = /(?:^|[\s'";&|(`]|bin\/)(?:usermod|userdel|deluser|umount)[\s'"]/;

/** Whether a user's command, or the script that is its input, names a program that such a shell would make fail. */
export function needsIdleUsersOut(code: string, stdin: Command['stdin']): boolean {
  return NEEDS_NO_PROCESSES.test(code) || (Buffer.isBuffer(stdin) && NEEDS_NO_PROCESSES.test(stdin.toString('latin1')));
}
