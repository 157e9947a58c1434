// The licences of the libraries whose code is in the bundle.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const RULE = `\n\n${'-'.repeat(80)}\n\n`;

/** Takes esbuild's results. */
export function noticesOf(builds) {
  const outputs = builds.flatMap(({ metafile }) => Object.values(metafile.outputs));
  const files = outputs.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...new Set([...folders].map(noticeOf))].sort((left, right) => left.localeCompare(right, 'en'));
  return `${['The files in this folder include code of these libraries.', ...notices].join(RULE)}\n`;
}

function noticeOf(folder) {
  const { name, version, license, licenses, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  const kind = license ?? licenses?.[0]?.type;
  if (!kind && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const credit = `By ${author?.name ?? author ?? 'its authors'}. Its package names the licence and has no text of it.`;
  return [`${name} ${version} (${kind ?? 'as follows'})`, ...(texts.length > 0 ? texts : [credit])].join('\n\n');
}
