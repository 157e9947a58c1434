// What kind of program a module's file is, which decides how it gets its arguments.
import { readFileSync } from 'node:fs';

export const JSON_ARGS_MARK = '<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>';

export interface ModuleProgram {
  /**
   * `ansible` imports `module_utils`. `json` and `binary` get a file of JSON, and `pairs` one of `key=value` words.
   * `embedded` has its arguments written into its text.
   */
  readonly style: 'ansible' | 'json' | 'binary' | 'pairs' | 'embedded' | 'powershell';
  readonly bytes: Buffer;
  /** The words of its `#!` line. */
  readonly interpreter: readonly string[];
}

const USES_MODULE_UTILS =
  /\b(?:from|import) +(?:ansible|ansible_collections\.\w+\.\w+\.plugins)\.module_utils|from +\.{2,}module_utils/;

export function readProgram(path: string): ModuleProgram {
  const bytes = readFileSync(path);
  if (bytes.subarray(0, 1024).includes(0)) return { style: 'binary', bytes, interpreter: [] };
  const text = bytes.toString();
  const interpreter = /^\uFEFF?#!(.*)/.exec(text)?.[1]?.match(/\S+/g) ?? [];
  return { style: styleOf(text, path), bytes, interpreter };
}

function styleOf(text: string, path: string): ModuleProgram['style'] {
  if (USES_MODULE_UTILS.test(text)) return 'ansible';
  if (path.endsWith('.ps1')) return 'powershell';
  if (text.includes(JSON_ARGS_MARK)) return 'embedded';
  return text.includes('WANT_JSON') ? 'json' : 'pairs';
}
