// Variables that a project defines beyond what one task sees for one host.
import { join } from 'node:path';
import { candidates, isFile, isFolder, listFolder } from '../../files/search.ts';
import type { Layer } from '../../inventory/layer.ts';
import { VarsFolders } from '../../inventory/vars-folders.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { dictOf, oneOrMany } from '../../project/written.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { StaticVariables } from '../scan/static-variables.ts';
import { firstMatches, nameOf } from '../scan/names.ts';
import type { TaskVisit, PlayScan } from '../scan/state.ts';
import { argumentsOf, traitsAt } from '../scan/tasks.ts';
import { orUndefined } from '../unknowable.ts';

type Values = Pick<Layer, 'values'>;

/** The play's own variables, with those of every file that `vars_files` may name. */
export function playLayers(playScan: PlayScan): Values[] {
  return [...playScan.variables.scope(playScan.play.context).layers, ...inVarsFiles(playScan)];
}

/** The variables of every host and group, and of every group_vars and host_vars file beside the playbook. */
export function inventoryLayers(playScan: PlayScan): Values[] {
  const { run, findings, play } = playScan;
  const { inventory } = run;
  const folders = [play.context.playbookFolder];
  const ofHosts = inventory
    .hostNames()
    .flatMap((host) => findings.attempt('error', undefined, () => inventory.layers(host, folders)) ?? []);
  const ofGroups = inventory
    .groups()
    .keys()
    .flatMap((group) => orUndefined(() => inventory.ownLayers('group', toText(group), folders)) ?? []);
  return [...new Set(ofHosts), ...ofGroups, ...besidePlaybook(playScan)];
}

/** All group_vars and host_vars beside the playbook, which may be for other inventories or for groups made later. */
function besidePlaybook({ project, findings, play }: PlayScan): Values[] {
  const { playbookFolder } = play.context;
  const folders = new VarsFolders(project.files, project.settings.get('YAML_FILENAME_EXTENSIONS'), () => {});
  return (['group_vars', 'host_vars'] as const).flatMap((kind) => {
    const entries = isFolder(join(playbookFolder, kind)) ? listFolder(join(playbookFolder, kind)) : [];
    const owners = entries
      .map((entry) => entry.replace(/\.(?:ya?ml|json)$/, ''))
      .filter((name) => !/^\.|\.(?:md|sample|example)$/.test(name));
    return owners.flatMap(
      (owner) => findings.loading('warning', undefined, () => folders.layers(playbookFolder, kind, owner)) ?? [],
    );
  });
}

function inVarsFiles(playScan: PlayScan): Values[] {
  const { project, findings, play } = playScan;
  const staticVars = new StaticVariables(playScan, play.context, playScan.hosts[0]);
  const entries = oneOrMany(play.keywords.get('vars_files')).flatMap(oneOrMany);
  return entries.flatMap(({ value, at }) => {
    const name = nameOf(value, staticVars);
    const patterns = name?.kind === 'pattern' ? candidates([play.context.playbookFolder], 'vars', name.text) : [];
    const paths = firstMatches(patterns, (path) => /\.(?:ya?ml|json)$/.test(path) && isFile(path));
    if (patterns.length > 0 && paths.length === 0) findings.hasUnknownVariables = true;
    const read = (path: string): Dict | undefined =>
      findings.loading('warning', at, () => orUndefined(() => readVariableFile(project.files, path)));
    return paths.map((path) => ({ values: read(path) ?? new Dict() }));
  });
}

/** What `add_host` gives a host, and what a role's `argument_specs` ask its user for. */
export function layersOfTask(visit: TaskVisit): Values[] {
  const { playScan, task } = visit;
  const { definesHost, declaresVariablesIn } = traitsAt(visit);
  const { runs } = task;
  const isForeign = typeof runs === 'object' && runs.origin !== 'builtin';
  if (isForeign && /facts?$|vars$/.test(runs.name)) playScan.findings.hasUnknownVariables = true;
  if (definesHost) return [{ values: dictOf([...argumentsOf(task).named], task.at).value }];
  const options = declaresVariablesIn && argumentsOf(task).named.get(declaresVariablesIn)?.value;
  return options instanceof Dict ? [{ values: new Dict(options.keys().map((name) => [name, null])) }] : [];
}
