// The operation that runs setfacl, and what a plan knows of lists afterwards.
import { posix } from 'node:path';
import { Data, defineOperation, foreseeFiles, runProgram, sh } from 'playbook-runner';
import type { Fields, Forecast, Inverse, RemoteFile, Script } from 'playbook-runner';
import { forEachName, stacked } from '../../system/undo/stacked.ts';
import { aclOfMode, isExtended, modeOf, parseListing, textOf, type Acl, type FileAcl } from './entries.ts';

interface AclChange {
  readonly path: string;
  readonly setfacl: Script;
  readonly getfacl: Script;
  readonly isDefault: boolean;
  readonly recursive: boolean;
  readonly files: readonly {
    readonly path: string;
    readonly special: number;
    readonly before: readonly [string, number][];
    readonly after: readonly [string, number][];
  }[];
}

class PlannedAcls {
  /** By path. `writer` is the latest task that would have changed the file by then. */
  readonly files = new Map<string, { acl: Acl | undefined; task: string; writer: string | undefined }>();
  /** The folders below which a file may have got entries that `files` does not tell, each with its task. */
  readonly folders = new Map<string, string>();
}

export const setAcl = defineOperation<AclChange, Fields>({
  name: 'acl.set',
  resources: ({ path }) => [`acl:${path}`],
  diff: ({ files }) =>
    files.map(({ path, before, after }) => ({
      subject: `ACL of ${path}`,
      before: textOf(new Map(before)),
      after: textOf(new Map(after)),
    })),
  async apply({ setfacl, getfacl, isDefault }, host) {
    const { stdout } = await runProgram(host, sh.all([setfacl, getfacl]));
    return { acl: shownLines(parseListing(stdout), isDefault) };
  },
  fields: (fields) => fields,
  inverse: (change) => [noteModes(change), undoAcls(change.getfacl)],
  async foresee({ path, files, isDefault, recursive }, context) {
    const { forecast } = context;
    const modes = files.flatMap(({ path, special, ...sides }) => {
      const [before, mode] = [sides.before, sides.after].map((acl) => modeOf({ acl: new Map(acl), special }));
      return before === mode ? [] : { path, mode: mode! };
    });
    await foreseeFiles(context, { modes });
    const model = forecast.model(PlannedAcls);
    const { task, isDoubted } = forecast;
    for (const { path, after } of files) {
      const acl = isDoubted ? undefined : new Map(after);
      model.files.set(path, { acl, task, writer: forecast.changedBy(`file:${path}`) });
    }
    if (isDefault || recursive) model.folders.set(path, task);
    return { acl: Data.unknown(task) };
  },
});

/** The result's `acl`: what getfacl prints without headers, and with `-d` for the default list. */
export function shownLines(files: readonly FileAcl[], isDefault: boolean): string[] {
  const blocks = files.map(({ lines }) =>
    isDefault ? lines.filter((line) => line.startsWith('default:')).map((line) => line.slice(8)) : lines,
  );
  return blocks.flatMap((lines) => (lines.length > 0 ? [...lines, ''] : [])).slice(0, -1);
}

/** A file's list as it would be. `real` is missing for a file that is only planned. `above` is the nearest real folder's. */
export function plannedAcl(
  forecast: Forecast,
  { path, stat }: { path: string; stat?: RemoteFile['stat'] },
  real: Acl | undefined,
  above: Acl | undefined,
): Acl {
  const { files, folders } = forecast.model(PlannedAcls);
  const [planned, writer] = [files.get(path), forecast.changedBy(`file:${path}`)];
  if (planned?.acl && planned.writer === writer) return planned.acl;
  if (!planned && !writer && real) return real;
  const mayInherit =
    above?.has('default:user:') || [...folders.keys()].some((one) => path.startsWith(posix.join(one, '/')));
  const task = writer ?? planned?.task;
  if (planned || mayInherit || !stat || (real && isExtended(real)))
    forecast.doubt(`it is not known which ACL "${task}" leaves at ${path}`, task);
  return planned?.acl ?? (real && (isExtended(real) || !stat) ? real : aclOfMode(stat!.mode));
}

/** `--restore` clears the special bits unless it is told them, so they are part of the value. */
function undoAcls(getfacl: Script): Inverse {
  return stacked({
    subject: 'ACL of',
    state: sh`${getfacl} --numeric --no-effective 2>/dev/null | awk '
  sub(/^# file: /, "") { gsub(/\t/, "\\\\011"); path = $0; flags = "---"; entries = ""; next }
  $2 == "flags:" { flags = $3 }
  /^[a-z]/ { entries = entries " " $0 }
  $0 == "" { print path "\t" flags entries }'`,
    restore: forEachName(sh`set -- $before
flags=$1 && shift
printf '%s\n' "# file: $name" "# flags: $flags" "$@" | setfacl --restore=-`),
  });
}

/** The modes come back with the lists. This only tells a check of the undo what the older changes to these files will find. */
function noteModes({ path, recursive }: AclChange): Inverse {
  const files = sh`find ${path} ${!recursive && ['-maxdepth', '0']} ! -type l ! -path ${'*[\t\n]*'}`;
  return stacked({
    subject: '',
    attributesOnly: true,
    state: sh`${files} -exec stat -c ${'%n\t%a %u %g'} {} + 2>/dev/null; true`,
    obstacles: sh`[ -n "$checking" ] || awk -F '\t' '{ print $1 "\tits mode goes with its ACL" }'`,
    restore: sh`:`,
  });
}
