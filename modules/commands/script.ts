import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import {
  arg,
  defineModule,
  fail,
  sh,
  splitWords,
  type Fields,
  type Reader,
  type Script,
  type Task,
} from 'playbook-runner';
import { findSource, isVault } from '../files/shared/sources.ts';
import { withBasicPath } from '../shared/basic-path.ts';
import { chosenShell } from '../shared/interpreters.ts';
import {
  guard,
  guardArgs,
  guardedPaths,
  LIVE_OUTPUT,
  obstacleIn,
  readObstacle,
  type Guards,
  type Obstacle,
} from './guards.ts';

export default defineModule({
  name: 'script',
  summary: 'Run a script from the controller on the host.',
  args: {
    cmd: arg.string({
      required: true,
      doc: "The script, sought in `files/` first, and its arguments, which the host's shell reads.",
    }),
    executable: arg.string({ doc: 'The program to run it with, in place of its `#!` line.' }),
    decrypt: arg.bool({ default: true, doc: 'Decrypt a script that is a vault.' }),
    ...guardArgs,
    creates: arg.path({ doc: 'Do nothing if this file exists.' }),
    removes: arg.path({ doc: 'Do nothing unless this file exists.' }),
  },
  freeForm: 'cmd',
  returns: { rc: 'The exit code.', stdout: 'Standard output.', stderr: 'Standard error.' },
  notes: [
    'The script gets no terminal: lines end in LF, and `stderr` stays apart.',
    '`~` and `$NAME` in `creates` and `removes` are expanded. Ansible takes them as written.',
  ],
  example: '- script: migrate.sh --all\n  args:\n    creates: /srv/app/migrated',
  runsInCheckMode: true,
  async preview(args, host, task) {
    findScript(args.cmd, task);
    const result = notRun(await obstacleFor(host, args), args);
    return { command: args.cmd, result, mayRun: true, touches: await guardedPaths(host, testsOf(args)) };
  },
  async run(args, host, task) {
    const { cmd, executable, creates, removes } = args;
    const { source, rest } = findScript(cmd, task);
    const content = task.readFile(source);
    if (!args.decrypt && isVault(readFileSync(source)))
      fail(`${source} is a vault, which cannot run with "decrypt: false"`);
    const folder = `${(await host.account()).scratch}/${randomUUID()}`;
    const copy = `${folder}/${basename(source)}`;
    const shell = await chosenShell(task);
    const start = executable ? sh`${sh.raw(executable)} ${copy}` : startOf(copy, content, shell);
    // The arguments are shell code of the author's, so they get a shell of their own.
    const work = sh`(${withBasicPath(sh`mkdir -- ${folder} && cat >${copy} && chmod 700 ${copy}`)}) || exit
      ${shell} -c ${sh`${start} ${sh.raw(rest)}`.text} </dev/null
      set -- $?; ${withBasicPath(sh`rm -rf -- ${folder}`)}; exit $1`;
    const output = task.check
      ? undefined
      : await host.run(sh`${guard(testsOf(args))}; ${guard(folderOf(args))}; ${work}`, {
          stdin: content,
          ...LIVE_OUTPUT,
        });

    const stopped = notRun(output ? obstacleIn(output.stdout) : await obstacleFor(host, args), args);
    if (stopped) return { result: stopped };
    if (!output && (creates || removes)) return { result: { changed: true } };
    if (!output)
      return { result: { skipped: true, msg: 'Check mode is not supported for this task.' }, unpredicted: true };
    const { rc, stdout, stderr } = output;
    return { result: { changed: true, rc, stdout, stderr, msg: rc === 0 ? undefined : 'non-zero return code' } };
  },
});

/** As in Ansible, `creates` and `removes` are plain paths, and are tested before `chdir` is entered. */
function testsOf({ creates, removes }: Guards): Guards {
  return { creates, removes, chdir: undefined, literal: true };
}

function folderOf({ chdir }: Guards): Guards {
  return { creates: undefined, removes: undefined, chdir, logical: true };
}

async function obstacleFor(host: Reader, guards: Guards): Promise<Obstacle | undefined> {
  const [tested, entered] = await Promise.all([testsOf, folderOf].map((part) => readObstacle(host, part(guards))));
  return tested ?? entered;
}

/** The script on the controller, and the text of its arguments. */
function findScript(cmd: string, task: Task): { source: string; rest: string } {
  const [, first = '', rest = ''] = /^\s*((?:"[^"]*"|'[^']*'|\\.|\S)+)(.*)$/s.exec(cmd) ?? [];
  return { source: findSource(task, splitWords(first)[0] ?? fail('no script given'), 'files').path, rest };
}

function notRun(obstacle: Obstacle | undefined, { chdir, creates, removes }: Guards): Fields | undefined {
  if (obstacle === 'creates') return { skipped: true, msg: `${creates} exists, matching creates option` };
  if (obstacle === 'removes') return { skipped: true, msg: `${removes} does not exist, matching removes option` };
  const stderr = `Unable to change directory to ${chdir}`;
  return obstacle && fail(`non-zero return code: ${stderr}`, { rc: 2, stdout: '', stderr });
}

/** Follows a `#!` line as the kernel would, so that a folder mounted `noexec` is no obstacle. */
function startOf(path: string, content: Buffer, shell: readonly string[]): Script {
  const [, interpreter, argument] = /^#!\s*(\S+)[ \t]*([^\n]*?)[ \t]*\n/.exec(content.toString('utf8', 0, 256)) ?? [];
  if (interpreter) return sh`${interpreter} ${argument || false} ${path}`;
  return content.includes(0) ? sh`${path}` : sh`${shell} ${path}`;
}
