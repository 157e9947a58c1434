// Finds the names in `notify` that match no handler.
import { indexHandlers, unknownHandler } from '../../engine/notify.ts';
import type { Task } from '../../project/model.ts';
import { oneOrMany } from '../../project/written.ts';
import { fnmatch } from '../../text/glob.ts';
import { Template } from '../../values/markers.ts';
import type { Value } from '../../values/value.ts';
import { StaticVariables } from '../scan/static-variables.ts';
import { nameOf } from '../scan/names.ts';
import type { TaskVisit, PlayScan } from '../scan/state.ts';

/** Must be called after the whole play is scanned, since included roles add handlers. */
export function checkNotifications(playScan: PlayScan, notifiers: readonly TaskVisit[]): void {
  const { findings, project, play } = playScan;
  const patterns: string[] = [];
  const render = ({ context }: Task, value: Value): Value => {
    // A run may have other values for the variables in a name, so any text could stand in their place.
    if (value instanceof Template)
      patterns.push(`*${value.source.replace(/[*?[]/g, '?').replace(/\{[{%].*[}%]\}/s, '*')}`);
    return nameOf(value, new StaticVariables(playScan, context, undefined))?.text ?? null;
  };
  const known = indexHandlers(play.additions.handlers, render);
  for (const { task, guessed } of notifiers) {
    const { keywords } = task.context;
    for (const { value: name, at } of oneOrMany(keywords.get('notify'))) {
      if (typeof name !== 'string' || known.has(name) || patterns.some((pattern) => fnmatch(name, pattern))) continue;
      const isSure =
        project.settings.get('ERROR_ON_MISSING_HANDLER') &&
        !(
          guessed ||
          playScan.lacksRoles ||
          keywords.get('changed_when')?.value === false ||
          findings.mayBeInUnloaded(name)
        );
      findings.add(isSure ? 'error' : 'warning', unknownHandler(name, known.keys(), at));
    }
  }
}
