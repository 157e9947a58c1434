import fs from 'node:fs';
import path from 'node:path';

/** The benchmark playbook's files. */
export const SITE_FILES = Object.fromEntries(
  ['site.yml', 'templates/site.conf.j2'].map((name) => [
    name,
    fs.readFileSync(path.join(import.meta.dirname, 'playbook', name), 'utf8'),
  ]),
);

/** Where on a host it works. */
export const SITE_FOLDER = '/var/tmp/bench';

/** Copies what the playbook made for `web0`, as it would have made it for the host of this name. */
export function copyRenamed(source: string, name: string): void {
  const renamed = (text: string): string => text.replaceAll(/\bweb0\b/g, name);
  const stat = fs.lstatSync(source);
  if (stat.isSymbolicLink()) return fs.symlinkSync(renamed(fs.readlinkSync(source)), renamed(source));
  if (stat.isFile())
    return fs.writeFileSync(renamed(source), renamed(fs.readFileSync(source, 'utf8')), { mode: stat.mode });
  fs.mkdirSync(renamed(source), stat.mode);
  for (const entry of fs.readdirSync(source)) copyRenamed(path.join(source, entry), name);
}
