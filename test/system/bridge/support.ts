import path from 'node:path';
import type { Run } from '../../support/run.ts';
import { ansibleTool, type AnsibleVersion } from '../support/tools.ts';

export const VERSIONS: AnsibleVersion[] = ['2.20', '2.14'];

/** The environment in which runner finds that release of Ansible. */
export function withAnsible(version: AnsibleVersion, env: Record<string, string> = {}) {
  return { env: { PATH: `${path.dirname(ansibleTool('ansible-playbook', version))}:${process.env.PATH}`, ...env } };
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
