import { arg, defineModule, fail, type Task } from 'playbook-runner';
import { chosenShell } from '../shared/interpreters.ts';
import { detachCommand, previewCommand, programArgs, programReturns, runCommand, type Program } from './program.ts';

export default defineModule({
  name: 'shell',
  summary: 'Run a command line or a script in a shell.',
  args: {
    cmd: arg.string({ doc: 'The shell code.' }),
    executable: arg.path({ doc: 'The shell, in place of `ansible_shell_executable`, which is `/bin/sh` by default.' }),
    ...programArgs,
  },
  freeForm: 'cmd',
  returns: programReturns,
  notes: [
    'It takes no argv: command does.',
    "As in Ansible, the code is the shell's `-c` argument, which the host's other users can see. Pass secrets by `stdin` or `environment`.",
  ],
  example: '- shell: ls /srv/releases | sort | tail -n 1\n  register: latest\n  changed_when: false',
  runsInCheckMode: true,
  run: async (given, host, task) =>
    runCommand(await programOf(given.cmd, given.executable, task), given, host, task.check),
  preview: async (given, host, task) => previewCommand(await programOf(given.cmd, given.executable, task), given, host),
  detach: async (given, host, task) => detachCommand(await programOf(given.cmd, given.executable, task), given, host),
});

async function programOf(cmd: string | undefined, executable: string | undefined, task: Task): Promise<Program> {
  if (!cmd?.trim()) fail('no command given', { rc: 256 });
  return { cmd, words: [...(executable ? [executable] : await chosenShell(task)), '-c', cmd] };
}
