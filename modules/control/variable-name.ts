import { fail } from 'playbook-runner';

export function checkVariableName(name: string): void {
  if (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name)) return;
  fail(`"${name}" cannot be the name of a variable: use letters, digits and underscores, and start with no digit`);
}
