import fs from 'node:fs';
import path from 'node:path';
import type { Run } from '../../support/run.ts';
import { ansibleTool, inCache, USUAL_ANSIBLE, type AnsibleVersion } from '../support/tools.ts';

export const VERSIONS: AnsibleVersion[] = USUAL_ANSIBLE === '2.20' ? ['2.20', '2.14'] : [USUAL_ANSIBLE];

/** The environment in which runner finds that release of Ansible. */
export function withAnsible(version: AnsibleVersion, env: Record<string, string> = {}) {
  const program = ansibleTool('ansible-playbook', version);
  return { env: { PATH: `${path.dirname(program)}:${process.env.PATH}`, ...env } };
}

/** Links the libraries of a conda-forge package that is pure Python into `folder`, for the `PYTHONPATH` of either Ansible. */
export function linkLibraries(condaPackage: string, folder: string): string {
  const lib = inCache('conda', condaPackage, 'lib');
  const source = path.join(
    lib,
    fs.readdirSync(lib).find((name) => /^python3\.\d\d$/.test(name))!,
    'site-packages',
  );
  fs.mkdirSync(folder, { recursive: true });
  for (const name of fs.readdirSync(source))
    if (/^(boto|s3transfer|jmespath|dateutil|six|urllib3|redis|async_timeout)/.test(name))
      fs.symlinkSync(path.join(source, name), path.join(folder, name));
  return folder;
}

/** What each `debug` task printed. */
export function printed(run: Run, host?: string) {
  const lines = run.plays.flatMap((play) => play.lines).filter((line) => line.indented && line.status === 'ok');
  return Object.fromEntries(
    lines
      .filter((line) => !host || line.host === host)
      .map((line) => [line.task + (line.item ?? ''), line.result?.msg]),
  );
}
