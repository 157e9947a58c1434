// Runs a playbook in a real terminal, which is tmux.
import { expect, onTestFinished } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import type { ProjectFolder } from '../../support/project.ts';

export async function openTerminal(project: ProjectFolder, environment = '', flags = '', command = 'play') {
  const tmux = async (...args: string[]) =>
    (await project.run(['tmux', '-u', '-S', 'tmux.socket', ...args])).succeeded().stdout;
  project.write({
    'play.sh': `trap : INT; ${environment} "$@" ${command} site.yml -i inventory ${flags}; echo "exit $?"; exec cat`,
  });
  await tmux('new-session', '-d', '-x', '100', '-y', '40', 'sh', 'play.sh', ...RUNNER);
  onTestFinished(async () => {
    await tmux('kill-server');
  });
  const screen = async (...flags: string[]) => (await tmux('capture-pane', '-p', '-S', '-', ...flags)).trim();
  return {
    screen,
    resize: (columns: number) => tmux('resize-window', '-x', String(columns)),
    type: (...keys: string[]) => tmux('send-keys', ...keys),
    async shows(pattern: RegExp) {
      await expect.poll(screen, { timeout: 200_000, interval: 200 }).toMatch(pattern);
      return (await screen()).replace(/ +\d[\d.]*m?s$/gm, '').replace(/(?<=\S) {2,}/g, '  ');
    },
  };
}
