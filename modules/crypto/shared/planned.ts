// What `runner plan` knows of a file whose bytes only the run will draw, such as a new key: its type, but not its numbers.
import { Data, inspectFile, type Reader, type RemoteFile, type Returnable } from 'playbook-runner';

/** By inode, since a plan gives each file that it writes a new one. */
class PlannedContents extends Map<bigint, { readonly format: string; readonly value: unknown }> {}

/** For the stage that follows a write. */
export async function notePlanned(host: Reader, path: string, format: string, value: unknown): Promise<void> {
  const { forecast } = host;
  if (!forecast || forecast.isDoubted) return;
  const { stat } = await inspectFile(host, path, { follow: true, uses: [] });
  if (stat) forecast.model(PlannedContents).set(stat.inode, { format, value });
}

export function plannedValue<Value>({ forecast }: Reader, file: RemoteFile, format: string): Value | undefined {
  const isPlanned = file.unknown?.content && !file.unknown.kind;
  const noted = isPlanned && file.stat ? forecast?.model(PlannedContents).get(file.stat.inode) : undefined;
  return noted?.format === format ? (noted.value as Value) : undefined;
}

/** A field of a result that depends on the bytes which that task would write. */
export function unlessPlanned(task: string | undefined, field: Returnable): Returnable {
  return task === undefined ? field : Data.unknown(task);
}
