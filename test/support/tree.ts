import fs from 'node:fs';
import path from 'node:path';

/** A line for everything below `folder`, in order, with its mode and content. Names are relative to `base`. */
export function describeTree(base: string, folder = '.'): string[] {
  const entries = fs.readdirSync(path.join(base, folder)).toSorted();
  return entries.flatMap((entry) => {
    const name = path.join(folder, entry);
    const file = path.join(base, name);
    const stat = fs.lstatSync(file);
    const mode = (stat.mode & 0o7777).toString(8).padStart(4, '0');
    if (stat.isSymbolicLink()) return [`link ${name} -> ${fs.readlinkSync(file)}`];
    if (stat.isDirectory()) return [`dir ${name} ${mode}`, ...describeTree(base, name)];
    return [`file ${name} ${mode} ${JSON.stringify(fs.readFileSync(file, 'utf8'))}`];
  });
}
