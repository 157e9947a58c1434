// The differences from Ansible that are deliberate. The manual has each, in the module's notes or in "Coming from Ansible".
import type { Answer } from './answers.ts';
import type { Case } from './case.ts';
import type { Difference } from './compare.ts';

export interface Finding extends Difference {
  readonly case: Case;
  readonly answers: { readonly ansible: Answer; readonly runner: Answer };
}

interface Known {
  readonly reason: string;
  /** Patterns for the whole name of the module, and for the start of the aspect. By default they match any. */
  readonly modules?: string;
  readonly aspects?: string;
  readonly when?: (finding: Finding) => unknown;
}

const theyFailed = ({ answers }: Finding, phrase = /(?:)/): boolean =>
  answers.ansible.result.failed === true && phrase.test(String(answers.ansible.result.msg));
const bothFailed = (finding: Finding): boolean => theyFailed(finding) && finding.answers.runner.result.failed === true;

const KNOWN: readonly Known[] = [
  { reason: 'results have no exception or invocation', aspects: 'exception|invocation|deprecations' },
  {
    reason: 'a failure has other details',
    aspects: '(?!status|host|wording)',
    when: (finding) => bothFailed(finding) && !/^(command|shell|script|uri|get_url)$/.test(finding.case.module),
  },
  {
    reason: 'Ansible crashes',
    when: (finding) => theyFailed(finding, /^Module result deserialization failed|^Task failed: Module failed/),
  },
  { reason: 'a result has further fields', aspects: '(?!status|host)', when: ({ ansible }) => ansible === undefined },
  { reason: "src is not Ansible's temporary file", modules: 'copy|template|assemble', aspects: 'src' },
  { reason: 'a registered diff has another shape', aspects: 'diff' },
];

export function knownReason(finding: Finding): string | undefined {
  const fits = ({ modules = '.*', aspects = '', when }: Known): boolean =>
    new RegExp(`^(${modules})$`).test(finding.case.module) &&
    new RegExp(`^(${aspects})`).test(finding.aspect) &&
    (!when || Boolean(when(finding)));
  return KNOWN.find(fits)?.reason;
}
