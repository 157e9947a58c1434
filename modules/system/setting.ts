// A command that changes a setting of the system, and says what it leaves, so that a plan can answer later reads.
import { defineOperation, foreseeFiles, queryProgram, runProgram } from 'playbook-runner';
import type { BroughtFile, Change, Forecast, Inverse, Output, planCommand, Reader } from 'playbook-runner';

type Values = Readonly<Record<string, string | number | boolean | undefined>>;

interface SettingChange extends Omit<Parameters<typeof planCommand>[0], 'expects'> {
  readonly undo: readonly Inverse[];
  readonly resource: string;
  /** In terms of the module's own. */
  readonly leaves?: Values | undefined;
  /** The files that it surely writes. */
  readonly writes?: readonly BroughtFile[] | undefined;
  /** The paths that it surely removes. */
  readonly removes?: readonly string[] | undefined;
  /** The files that it may write, whose content is not known. */
  readonly touches?: readonly (string | undefined)[] | undefined;
}

class PlannedSettings extends Map<string, Values[]> {}

/** The family of a resource and a task that changes it, with a space between them. */
class SettingTasks extends Set<string> {}

/** What a plan takes a command to give that succeeds and prints nothing. */
export const SILENT_SUCCESS: Output = { rc: 0, stdout: '', stderr: '', bytes: Buffer.alloc(0) };

export const changeSetting = defineOperation<SettingChange, Output>({
  name: 'setting',
  resources: ({ resource }) => [resource],
  diff: ({ subject, before, after, note }) => [{ subject, before, after, note }],
  apply: (change, host) => runProgram(host, change.script, change),
  inverse: ({ undo }) => undo,
  async foresee({ resource, leaves = {}, writes, removes, touches = [] }, context) {
    const { forecast } = context;
    const settings = forecast.model(PlannedSettings);
    const family = familyOf(resource);
    if (!settings.get(family)?.push(leaves)) settings.set(family, [leaves]);
    forecast.model(SettingTasks).add(`${family} ${forecast.task}`);
    for (const path of touches) if (path) forecast.mark(`file:${path}`, false);
    if (writes || removes) await foreseeFiles(context, { removes, brings: writes });
    return SILENT_SUCCESS;
  },
});

function familyOf(resource: string): string {
  return resource.split(':')[0]!;
}

/**
 * What the planned changes to resources of this one's family, such as `sysctl`, would leave, in order. The step is unknown
 * if the resource is.
 */
export function plannedValues({ forecast }: Pick<Reader, 'forecast'>, resource: string): readonly Values[] {
  forecast?.doubtIfUnknown(resource);
  return forecast?.model(PlannedSettings).get(familyOf(resource)) ?? [];
}

export function plannedValue(host: Pick<Reader, 'forecast'>, resource: string, key: string): Values[string] {
  return plannedValues(host, resource).findLast((values) => values[key] !== undefined)?.[key];
}

/** For a read of the files that this family's commands keep. The step is unknown if anything else would have changed one. */
export function dependOnFiles({ forecast }: Pick<Reader, 'forecast'>, family: string, paths: readonly string[]): void {
  const isForeign = (resource: string): boolean =>
    !forecast!.model(SettingTasks).has(`${family} ${forecast!.changedBy(resource)}`);
  forecast?.dependOn(paths.map((path) => `file:${path}`).filter(isForeign));
}

/** As `queryProgram`, for what no other planned change bears on. A planned package may yet bring a program that fails now. */
export const queryTool: typeof queryProgram = (host, script, options) =>
  queryProgram(host, script, { reads: [], ...options }).catch((error: unknown) => {
    host.forecast?.dependOn(['package:*']);
    throw error;
  });

/** Gives the changes back. If there are none, the step is unknown after a planned change to one of these. */
export function unlessDisturbed(changes: Change[], forecast: Forecast | undefined, resources: string[]): Change[] {
  if (changes.length === 0) forecast?.dependOn(resources);
  return changes;
}
