// Keeps unattended-upgrades away from the packages whose versions the cluster holds in common.
import { planFile, planRemoval, type Change, type RemoteFile } from 'playbook-runner';
import { aptSyntax } from '../../packages/manager/entries.ts';
import type { Survey } from '../../packages/manager/survey.ts';

export const BLACKLIST = '/etc/apt/apt.conf.d/51unattended-upgrades-runner';

export function planBlacklist(file: RemoteFile, entries: readonly string[], survey: Survey): Change[] {
  const names = [...new Set(entries.map((entry) => aptSyntax.parse(entry, survey).name))].sort();
  if (names.length === 0) return planRemoval(file);
  const lines = names.map((name) => `    "${toPattern(name)}$";\n`);
  const content = `// Managed by runner.\nUnattended-Upgrade::Package-Blacklist {\n${lines.join('')}};\n`;
  return planFile(file, { content, mode: '0644' });
}

function toPattern(name: string): string {
  return name.replaceAll(/[^\w-]/g, (mark) => ({ '*': '.*', '?': '.', '"': '.' })[mark] ?? `\\${mark}`);
}
