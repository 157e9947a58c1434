import fs from 'node:fs';
import { outputOf } from '../../support/process.ts';
import type { Run } from '../../support/run.ts';
import { CONTROLLER_ADDRESS, scratchProject, type LabHost } from '../support/lab.ts';
import { expectTable, tablePlaybook, type Row } from '../../support/task-table.ts';

export async function playRows(host: LabHost, rows: Row[]): Promise<Run> {
  const project = scratchProject({ inventory: host.inventoryLine(), 'site.yml': tablePlaybook(rows) });
  const run = await project.play(['-v', '--diff']);
  expectTable(run, rows);
  return run;
}

/** A self-signed certificate for the controller's address and one name. */
export async function makeCertificate(name = 'example.com'): Promise<{ key: Buffer; cert: Buffer }> {
  const { dir } = scratchProject();
  const command = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -days 2
    -subj /CN=test -addext subjectAltName=IP:${CONTROLLER_ADDRESS},DNS:${name}`;
  await outputOf(command.split(/\s+/), { cwd: dir });
  return { key: fs.readFileSync(`${dir}/key`), cert: fs.readFileSync(`${dir}/cert`) };
}

/** `expired` makes one that ran out in 2020. */
export async function makeKey(expired = false): Promise<{ armored: string; fingerprint: string }> {
  const { dir } = scratchProject();
  const gpg = `gpg --homedir ${dir} -q --batch`;
  const output = await outputOf([
    'sh',
    '-c',
    `${gpg} --faked-system-time 20200101T000000 --passphrase '' --quick-gen-key test@example.com rsa2048 sign ${expired ? '1d' : 'never'} &&
      ${gpg} --with-colons -k && ${gpg} -a --export; gpgconf --homedir ${dir} --kill all`,
  ]);
  return { armored: output.slice(output.indexOf('-----BEGIN')), fingerprint: /^fpr:+(\w+)/m.exec(output)![1]! };
}
