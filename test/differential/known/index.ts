// The differences from Ansible that are deliberate. Those that change a host are in the module's notes or in "Coming from Ansible".
import { FAILURES } from './failures.ts';
import { FIELDS } from './fields.ts';
import { OUTCOMES } from './outcomes.ts';
import type { Finding, Rule } from './rule.ts';

const RULES = [...FIELDS, ...FAILURES, ...OUTCOMES];

export function knownReason(finding: Finding): string | undefined {
  const fits = ({ modules, aspects, when }: Rule): boolean =>
    new RegExp(`^(${modules})$`).test(finding.case.module) &&
    new RegExp(`^(${aspects})$`).test(finding.aspect) &&
    Boolean(when(finding));
  return RULES.find(fits)?.reason;
}
