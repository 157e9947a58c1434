// BusyBox has no usermod, groupmod or chage, so there the account files are edited.
import { applyChanges, fail, type Host } from 'playbook-runner';
import { linesOf, planLines, readConfig } from '../config-lines.ts';

/** Sets fields, by position, in the row for `name`. Undefined leaves a field as it is. */
export async function setFields(
  host: Host,
  path: string,
  name: string,
  values: Readonly<Record<number, string | number | undefined>>,
): Promise<void> {
  if (Object.values(values).every((value) => value === undefined)) return;
  const file = await readConfig(host, path);
  const lines = linesOf(file.content);
  const at = lines.findIndex(({ text }) => text.startsWith(`${name}:`));
  const line = lines[at] ?? fail(`${path} has no entry for ${name}`, { name });
  const fields = line.text.split(':').map((field, position) => values[position] ?? field);
  await applyChanges(planLines(file, lines.with(at, { ...line, text: fields.join(':') })), host);
}
