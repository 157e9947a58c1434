import type { Warn } from '../errors/error.ts';
import { formatProblem } from '../report/problem.ts';
import { wantsColour } from '../report/terminal/palette.ts';
import type { Secrets } from '../values/secrets.ts';

/** Prints each warning once, on standard error. For commands that run no play, and so have no reporter. */
export function printWarnings(secrets: Secrets): Warn {
  const shown = new Set<string>();
  return (warning) => {
    const text = formatProblem(warning, 'warning', { colour: wantsColour(process.stderr), secrets });
    if (!shown.has(text)) process.stderr.write(`${text}\n`);
    shown.add(text);
  };
}
