import { join } from 'node:path';
import { resultOrError, type Warn } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { Dict } from '../../values/value.ts';
import { readYaml, textOf } from '../fields.ts';
import { VersionRange } from '../versions.ts';

/** As ansible-core 2.20 does, runner installs such a collection all the same: its roles need no Ansible. */
export function warnOfRequiredAnsible(folder: string, label: string, release: string, warn: Warn): void {
  const path = join(folder, 'meta/runtime.yml');
  if (!isFile(path)) return;
  const message = resultOrError(() => {
    const runtime = readYaml(path, `meta/runtime.yml of ${label}`);
    const wanted = runtime instanceof Dict ? textOf(runtime, 'requires_ansible') : undefined;
    if (wanted === undefined || new VersionRange(asGalaxyRange(wanted)).allows(numbersOf(release))) return undefined;
    return `${label} requires ansible-core ${wanted}, and here it is ${release}`;
  });
  if (message === undefined) return;
  warn({
    code: 'requires-ansible',
    message:
      typeof message === 'string' ? message : `cannot tell which ansible-core ${label} requires: ${message.message}`,
    hint: 'If its modules or plugins fail, ask for another version of it.',
  });
}

/** From Python's specifiers, without their pre-releases. */
function asGalaxyRange(specifiers: string): string {
  const below = (prefix: string): string => `<${prefix.replace(/\d+$/, (last) => String(Number(last) + 1))}`;
  return specifiers
    .replace(/(?<=\d)\.?(?:a|b|rc|dev)\d*/g, '')
    .replace(/~=\s*(([\d.]+)\.\d+)/g, (_, least: string, prefix: string) => `>=${least},${below(prefix)}`)
    .replace(/==\s*([\d.]+)\.\*/g, (_, prefix: string) => `>=${prefix},${below(prefix)}`);
}

function numbersOf(release: string): string {
  return /^\d+(?:\.\d+){0,2}/.exec(release)?.[0] ?? release;
}
