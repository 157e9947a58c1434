import { arg, defineModule, sh } from 'playbook-runner';

export default defineModule({
  name: 'raw',
  summary: 'Run a command line and return its output untrimmed.',
  args: {
    free_form: arg.string({ required: true, doc: 'The shell code, written after the name of the module.' }),
    executable: arg.string({ doc: "The shell, in place of the user's own." }),
  },
  freeForm: 'free_form',
  returns: { rc: 'The exit code.', stdout: 'Standard output.', stderr: 'Standard error.' },
  notes: [
    'It needs a POSIX shell on the host, like every module, and gets no terminal: lines end in LF, and `stderr` stays apart.',
  ],
  example: '- raw: uptime',
  async run({ free_form, executable }, host) {
    const { env } = await host.account();
    const loginShell = /(?<!nologin|false)$/.test(env.get('SHELL') ?? 'false') ? env.get('SHELL') : undefined;
    const { rc, stdout, stderr } = await host.run(sh`exec ${executable || loginShell || '/bin/sh'} -c ${free_form}`, {
      ok: 'any',
      live: true,
    });
    return { result: { changed: true, rc, stdout, stderr, msg: rc === 0 ? undefined : 'non-zero return code' } };
  },
});
