// auditctl and augenrules.
import { fail, planCommand, sh, withAdminPath, type Reader } from 'playbook-runner';
import { undoFiles } from '../../system/undo/files.ts';
import { undoLoad } from './inverse.ts';
import { readSpelling } from './spelling.ts';

export const MERGED_FILE = '/etc/audit/audit.rules';

const ASKING = { ok: 'any', reads: ['audit-rules', 'file:/etc/audit/*', 'package:audit*', 'service:audit*'] } as const;

export interface Kernel {
  /** Its rules cannot change until the next boot. */
  readonly locked: boolean;
  readonly active: readonly string[];
  /** The lines of the merged file, and whether the files in rules.d have changed since it was made. */
  readonly merged: readonly string[];
  readonly pending: boolean;
  /** Spells one of the task's rules, or a line of the merged file, as `active` would have it. */
  readonly spell: (rule: string) => string;
}

export async function readKernel(host: Reader, auditctl: string, rules: readonly string[] = []): Promise<Kernel> {
  const [status, listing, check, merged] = await Promise.all([
    host.query(withAdminPath(sh`${auditctl} -s`), ASKING),
    host.query(withAdminPath(sh`${auditctl} -l`), ASKING),
    host.query(withAdminPath(sh`augenrules --check`), ASKING),
    readMerged(host),
  ]);
  // Some versions say that they were refused, and exit with 0.
  const enabled = /\benabled[ =](\d)/.exec(status.stdout)?.[1];
  const refusal = status.rc !== 0 || enabled === undefined ? status : listing.rc !== 0 ? listing : undefined;
  if (refusal) {
    const { rc, stdout, stderr } = refusal;
    const hint = 'It needs root and a kernel with audit support. In a container or an image, use apply: none';
    fail(`${auditctl} cannot reach the kernel: ${(stderr || stdout).trim()}. ${hint}`, { rc, stderr });
  }
  const active = listing.stdout.split('\n').filter((line) => line !== '' && line !== 'No rules');
  const spell = await readSpelling(host, [...rules, ...merged]);
  return { locked: enabled === '2', active, merged, spell, pending: !/No change/.test(check.stdout) };
}

export async function readMerged(host: Reader): Promise<string[]> {
  return (await host.query(sh`cat ${MERGED_FILE}`, ASKING)).stdout.split('\n');
}

/** Joins the files in rules.d, and loads the result if there is an `auditctl`. Any exit code is returned. */
export function planAugenrules(auditctl?: string): ReturnType<typeof planCommand> {
  return planCommand({
    subject: MERGED_FILE,
    resource: 'audit-rules',
    script: sh`augenrules ${auditctl !== undefined && '--load'}`,
    undo: [
      undoFiles({ name: MERGED_FILE, paths: [MERGED_FILE, `${MERGED_FILE}.prev`] }),
      ...(auditctl ? [undoLoad(auditctl)] : []),
    ],
    ok: 'any',
    env: { LC_ALL: 'C' },
  });
}
