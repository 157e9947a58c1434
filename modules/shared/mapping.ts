import type { Plain } from 'playbook-runner';

export function isMapping(value: Plain | undefined): value is Record<string, Plain> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
