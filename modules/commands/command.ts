import { arg, defineModule, fail, splitWords, type ArgsOf, type Reader, type Task } from 'playbook-runner';
import { detachCommand, previewCommand, programArgs, programReturns, runCommand, type Program } from './program.ts';

const args = {
  cmd: arg.string({
    doc: 'The command, split into words as a shell would. Pipes, globs and redirections are plain text.',
  }),
  argv: arg.list(arg.string(), { doc: 'The command as a list of words.' }),
  expand_argument_vars: arg.bool({ default: true, doc: 'Expand `~` and `$NAME` in each word.' }),
  executable: arg.string({ doc: 'Has no effect here; see `shell`.' }),
  ...programArgs,
};

export default defineModule({
  name: 'command',
  summary: 'Run a program, without a shell.',
  args,
  freeForm: 'cmd',
  exclusive: [['cmd', 'argv']],
  returns: programReturns,
  example: '- command: make install\n  args:\n    chdir: /srv/app\n    creates: /usr/local/bin/app',
  runsInCheckMode: true,
  run: async (given, host, task) => runCommand(await programOf(given, host, task), given, host, task.check),
  preview: async (given, host, task) => previewCommand(await programOf(given, host, task), given, host),
  detach: async (given, host, task) => detachCommand(await programOf(given, host, task), given, host),
});

async function programOf(given: ArgsOf<typeof args>, host: Reader, task: Task): Promise<Program> {
  if (given.executable) task.warn('"executable" is no longer supported by command; shell takes it');
  const cmd = given.argv ?? splitWords(given.cmd ?? '');
  if (cmd.length === 0) fail('no command given', { rc: 256 });
  return {
    cmd,
    written: given.cmd,
    words: given.expand_argument_vars ? await Promise.all(cmd.map((word) => host.expand(word))) : cmd,
  };
}
