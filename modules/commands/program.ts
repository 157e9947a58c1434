// What `command` and `shell` share: all but how their text becomes a program's arguments.
import {
  arg,
  sh,
  timing,
  type ArgsOf,
  type Detached,
  type Fields,
  type Host,
  type Outcome,
  type Preview,
  type Reader,
} from 'playbook-runner';
import {
  guard,
  guardArgs,
  guardedPaths,
  launch,
  LIVE_OUTPUT,
  obstacleIn,
  readObstacle,
  type Obstacle,
} from './guards.ts';

export const programArgs = {
  ...guardArgs,
  stdin: arg.string({ doc: 'Text for its standard input.' }),
  stdin_add_newline: arg.bool({ default: true, doc: 'End that text with a newline.' }),
  strip_empty_ends: arg.bool({ default: true, doc: 'Drop the newlines at the end of `stdout` and `stderr`.' }),
  warn: arg.bool({ doc: 'Has no effect. Old playbooks pass it.' }),
};

export const programReturns = {
  rc: 'The exit code, or the negative of the signal that ended it. Any but 0 fails the task.',
  stdout: 'Standard output, also as `stdout_lines`.',
  stderr: 'Standard error, also as `stderr_lines`.',
  cmd: 'What was run.',
  delta: 'How long it took, from `start` to `end`.',
};

type Options = ArgsOf<typeof programArgs>;

export interface Program {
  readonly words: readonly string[];
  /** For the result. */
  readonly cmd: string | readonly string[];
  /** As its author wrote it, if `cmd` is that text's words. */
  readonly written?: string | undefined;
}

const NOT_RUN = { changed: false, rc: 0, stdout: '', stderr: '', start: null, end: null, delta: null };

export async function runCommand(program: Program, options: Options, host: Host, check: boolean): Promise<Outcome> {
  const { words, cmd } = program;
  if (check) return notRun(await readObstacle(host, options), program, options) ?? prediction(program, options);
  const start = new Date();
  const output = await host.run(sh`${guard(options)}; ${launch(words)}`, {
    stdin: inputOf(options),
    ...LIVE_OUTPUT,
  });
  const { stdout, stderr, signal } = output;
  const rc = signal ? -signal : output.rc;
  const stopped = notRun(obstacleIn(stdout), program, options);
  if (stopped) return stopped;
  const trim = (text: string): string => (options.strip_empty_ends ? withoutFinalNewlines(text) : text);
  const msg = rc === 0 ? '' : 'non-zero return code';
  return {
    result: { changed: true, cmd, rc, stdout: trim(stdout), stderr: trim(stderr), ...timing(start, new Date()), msg },
  };
}

export async function detachCommand(program: Program, options: Options, host: Host): Promise<Detached | Outcome> {
  const command = sh`${guard({ chdir: options.chdir, creates: undefined, removes: undefined })}; exec ${program.words}`;
  const isGuarded = options.chdir || options.creates || options.removes;
  const obstacle = isGuarded ? obstacleIn((await host.query(guard(options))).stdout) : undefined;
  return (
    notRun(obstacle, program, options) ?? {
      command,
      stdin: inputOf(options),
      keepsEnds: !options.strip_empty_ends,
      result: { cmd: program.cmd },
    }
  );
}

export async function previewCommand(program: Program, options: Options, host: Reader): Promise<Preview> {
  const { cmd, written } = program;
  const result = notRun(await readObstacle(host, options), program, options)?.result;
  const touches = await guardedPaths(host, options);
  return { command: written ?? (typeof cmd === 'string' ? cmd : sh`${cmd}`.text), result, mayRun: true, touches };
}

function notRun(obstacle: Obstacle | undefined, program: Program, options: Options): Outcome | undefined {
  return obstacle && { result: { ...NOT_RUN, cmd: program.cmd, ...explain(obstacle, program, options) } };
}

/** Only `creates` and `removes` say whether a command would change anything. */
function prediction({ cmd }: Program, { creates, removes }: Options): Outcome {
  const verdict = creates || removes ? { changed: true } : { skipped: true };
  const msg = 'Command would have run if not in check mode';
  return { result: { ...NOT_RUN, cmd, ...verdict, msg }, unpredicted: verdict.skipped };
}

function explain(obstacle: Obstacle, { words }: Program, { chdir, creates, removes }: Options): Fields {
  switch (obstacle) {
    case 'creates':
      return { stdout: `skipped, since ${creates} exists`, msg: `Did not run command since '${creates}' exists` };
    case 'removes':
      return {
        stdout: `skipped, since ${removes} does not exist`,
        msg: `Did not run command since '${removes}' does not exist`,
      };
    case 'chdir':
      return { failed: true, rc: null, msg: `Unable to change directory to ${chdir}` };
    // The codes are the system's error numbers, as in Ansible.
    case 'missing':
      return { rc: 2, msg: `Error executing command: No such file or directory: ${words[0]}` };
    case 'denied':
      return { rc: 13, msg: `Error executing command: Permission denied: ${words[0]}` };
  }
}

function inputOf({ stdin, stdin_add_newline }: Options): string | undefined {
  return stdin && stdin_add_newline ? `${stdin}\n` : stdin;
}

function withoutFinalNewlines(text: string): string {
  let end = text.length;
  while (end > 0 && '\r\n'.includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}
