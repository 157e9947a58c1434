import type { Warn } from './error.ts';

/** The codes of warnings about content that only older releases of Ansible accept. */
const DEPRECATIONS = new Set([
  'bare-include',
  'empty-conditional',
  'empty-delegate',
  'nested-template',
  'non-boolean-conditional',
  'spliced-conditional',
  'test-as-filter',
  'text-as-data',
  'undefined-in-test',
  'unknown-boolean',
  'unstorable-result',
  'vars-list',
]);

/** For `deprecation_warnings = False`. */
export function withoutDeprecations(warn: Warn): Warn {
  return (problem) => {
    if (!DEPRECATIONS.has(problem.code)) warn(problem);
  };
}
