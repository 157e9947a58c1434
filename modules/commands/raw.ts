import { arg, defineModule, sh, type Host } from 'playbook-runner';
import { chosenShell } from '../shared/interpreters.ts';

export default defineModule({
  name: 'raw',
  summary: 'Run a command line and return its output untrimmed.',
  args: {
    free_form: arg.string({ required: true, doc: 'The shell code, written after the name of the module.' }),
    executable: arg.string({
      doc: "The shell. The default is the user's own over SSH without `become`, and otherwise that of `shell`.",
    }),
  },
  freeForm: 'free_form',
  returns: { rc: 'The exit code.', stdout: 'Standard output.', stderr: 'Standard error.' },
  notes: [
    'It needs a POSIX shell on the host, like every module, and gets no terminal: lines end in LF, and `stderr` stays apart.',
  ],
  example: '- raw: uptime',
  preview: ({ free_form }) => ({ command: free_form, mayRun: true }),
  async run({ free_form, executable }, host, task) {
    if (task.hasEnvironment) task.warn('raw module does not get the environment of the task');
    const shell = executable || (await loginShell(host)) || (await chosenShell(task));
    const { rc, stdout, stderr } = await host.run(sh`exec ${shell} -c ${free_form}`, {
      ok: 'any',
      live: true,
      withoutEnvironment: true,
    });
    return { result: { changed: true, rc, stdout, stderr, msg: rc === 0 ? undefined : 'non-zero return code' } };
  },
});

/** Ansible hands the line to sshd as it is. Any other way to the host, and `become`, start the configured shell. */
async function loginShell(host: Host): Promise<string | undefined> {
  const [{ transport, become }, { env }] = await Promise.all([host.route(), host.account()]);
  return transport === 'ssh' && become.length === 0 ? env.get('SHELL') : undefined;
}
