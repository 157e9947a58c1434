// Running a task's `validate` in a plan, on a copy of the new content in the shell's private folder.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { supplyOf } from '../../../host/files/content.ts';
import { operand, word } from '../../../host/files/names.ts';
import type { Entry, Source } from '../../../host/files/planned/entry.ts';
import type { PlannedTree } from '../../../host/files/planned/tree.ts';
import { validatorWords, ValidationFailed } from '../../../host/files/write.ts';
import { usePlainPath } from '../../../host/files/tools.ts';
import { UNNAMED } from '../../../host/forecast.ts';
import type { Output } from '../../../host/host.ts';
import { sh } from '../../../host/script.ts';
import type { Site } from './site.ts';

const NOT_FOUND = 127;

/** A refusal counts only if the run's would be the same: nothing else has changed, and the other folder is not the cause. */
export async function foreseeValidation(
  tree: PlannedTree,
  { source, unknown }: Entry,
  validate: string,
  site: Site,
): Promise<void> {
  if (!source || unknown?.content || validate.includes(UNNAMED)) return;
  const { forecast } = tree;
  const { resources, latestUnforeseen } = forecast.machine;
  const output = await runValidator(tree, source, validate, site.name);
  if (!output || output.rc === 0) return;
  if (output.rc === NOT_FOUND && forecast.changedBy('package:*')) return;
  const task = [...resources].findLast(([resource]) => resource !== `file:${site.name}`)?.[1].task ?? latestUnforeseen;
  if (task === undefined && !output.looksBeside) {
    const old =
      site.old.source && output.rc !== NOT_FOUND
        ? await runValidator(tree, site.old.source, validate, site.name)
        : undefined;
    if (!old || old.rc === 0) throw new ValidationFailed(output);
  }
  const unless = task === undefined ? 'the run checks it in its own folder' : `"${task}" may put that right`;
  forecast.changesSurely = false;
  forecast.doubt(`validate refuses the new content for now, but ${unless}`, task);
}

/** `looksBeside` says that it names something else in the copy's folder, such as a file to include. */
async function runValidator(
  { host, account }: PlannedTree,
  source: Source,
  validate: string,
  path: string,
): Promise<(Output & { readonly looksBeside: boolean }) | undefined> {
  const content = typeof source === 'function' ? await source(host) : source;
  if (!content) return undefined;
  const { command, stdin } =
    'hostPath' in content ? { command: sh`cat ${operand(content.hostPath)}`, stdin: undefined } : supplyOf(content);
  const folder = `${account.scratch}/validate-${randomUUID()}`;
  const copy = `${folder}/${posix.basename(path)}`;
  const script = sh`taskPath=$PATH; ${usePlainPath(account)}; temporary=${word(copy)}
mkdir -m 700 ${folder} && { ${command}; } >"$temporary" && (PATH=$taskPath; exec ${await validatorWords(host, validate)}) </dev/null
set -- $?; rm -rf ${folder}; exit $1`;
  const output = await host.query(script, { stdin, ok: 'any', reads: [] });
  return { ...output, looksBeside: (output.stdout + output.stderr).replaceAll(copy, '').includes(folder) };
}
