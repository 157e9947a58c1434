import type { Listener } from '../safe/events.ts';
import type { Screen } from '../terminal/screen.ts';
import { bodiesOf, lineOf, type Contents, type RunDetails } from './entries.ts';

const everything: Contents = ({ result, shown, diff }) => ({ result: result(), shown, diff });

/** A line of JSON for each event, as it happens. */
export function eventLines(screen: Screen, run: RunDetails): Listener {
  return {
    handle(event) {
      const details = event.type === 'run-start' ? { ...run, folder: process.cwd() } : run;
      for (const body of bodiesOf(event, details, everything)) screen.out(lineOf(body, Date.now()));
    },
  };
}
