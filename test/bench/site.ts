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
