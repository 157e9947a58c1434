// The `checksum` argument of `get_url`.
import { unescape } from 'node:querystring';
import { fail, withoutLogin } from 'playbook-runner';
import { fileNameInUrl } from '../save-response.ts';

const ALGORITHMS = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'] as const;

export interface Checksum {
  readonly algorithm: (typeof ALGORITHMS)[number];
  readonly digits: string;
}

/** `read` fetches a list of checksums, in which the one for `url` is then sought. */
export async function resolveChecksum(
  text: string,
  url: string,
  read: (url: string) => Promise<string>,
): Promise<Checksum> {
  const [, name, value = ''] =
    /^([^:]*):(.*)$/s.exec(text) ?? fail('The checksum parameter has to start with its algorithm, such as sha256:');
  const algorithm =
    ALGORITHMS.find((known) => known === name) ??
    fail(`Could not hash with algorithm '${name}'. Available algorithms: ${ALGORITHMS.join(', ')}`);
  const file = fileNameInUrl(url);
  const written = /^(https?|ftp|file):\/\//.test(value) ? findChecksum(await read(value), file) : value;
  if (written === undefined) fail(`Unable to find a checksum: '${withoutLogin(value)}' does not list '${file}'`);
  const digits = written.replace(/\W+/g, '').toLowerCase();
  return /^[\da-f]+$/.test(digits) ? { algorithm, digits } : fail('The checksum format is invalid');
}

/** The list is what sha256sum prints, with or without `--tag`, or nothing but one checksum. */
function findChecksum(list: string, file: string): string | undefined {
  if (/^\S+$/.test(list.trim())) return list.trim();
  for (const line of list.split(/\r?\n/)) {
    const { name, digits } =
      (/^\w+ ?\((?<name>.*)\) ?= (?<digits>\w+)\s*$/.exec(line) ?? /^(?<digits>\w+)\s+\*?(?<name>.*\S)/.exec(line))
        ?.groups ?? {};
    if ([file, unescape(file)].includes(name?.replace(/^\.?\//, '') ?? '/')) return digits;
  }
  return undefined;
}
