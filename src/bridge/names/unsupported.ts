// A project's strategy plugin that would replace runner's own. Passing it over would change the outcome.
import { join } from 'node:path';
import { STRATEGIES } from '../../config/strategy.ts';
import { ParseError } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';

/** A strategy of any other name is refused when a play asks for it. */
export function refuseStrategiesIn(folder: string): void {
  const path = STRATEGIES.map((name) => join(folder, `${name}.py`)).find(isFile);
  if (path === undefined) return;
  throw new ParseError('unsupported-plugin', `${path} is a strategy plugin, which runner cannot run`, {
    hint: "It would replace runner's own of that name. Move it away if that will do.",
  });
}
