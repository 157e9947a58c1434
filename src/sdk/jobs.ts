// `async` jobs, as files on the host: ID holds the fields known so far; a running command has ID.out, ID.err and, at its end, ID.rc
// with the exit code and the times at which it started and ended.
import { randomInt } from 'node:crypto';
import type { Host, Reader } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import { CHOOSE_STARTER, READ_ENDING, startInOwnGroup, TAKE_STANDARD_ERROR } from '../host/session/endings.ts';
import { killCode } from '../host/session/kill.ts';
import { timing } from '../text/timing.ts';
import { readAnswer, toOutcome } from './answer.ts';
import { Data, type Fields } from './data.ts';
import { fail } from '../operations/failure.ts';
import type { Detached } from './module.ts';
import type { Task } from './task.ts';

const VERSION = 1;

export interface Job {
  readonly id: string;
  readonly file: string;
}

export async function locateJob(host: Reader, task: Task, id = `j${randomInt(1e12)}.${process.pid}`): Promise<Job> {
  if (!/^[\w.-]+$/.test(id)) fail(`"${id}" is not the id of a job`);
  const folder = (await task.rendering(() => task.variable('ansible_async_dir'))) ?? task.setting('ASYNC_DIR');
  return { id, file: `${await host.expand(folder?.toText() ?? '~/.ansible_async')}/${id}` };
}

/** The fields that say how far a job has got. */
export function progress({ id, file }: Job, finished: boolean): Fields {
  return { ansible_job_id: id, results_file: file, started: true, finished };
}

function save(path: string): Script {
  return sh`(umask 077; mkdir -p -- ${path.replace(/\/[^/]*$/, '')} && cat >${`${path}.new`} && mv -f -- ${`${path}.new`} ${path})`;
}

export async function recordJob(
  host: Host,
  { file }: Job,
  fields: Fields,
  finished: boolean,
  reading: Pick<Detached, 'answers' | 'keepsEnds'> = {},
): Promise<void> {
  await host.run(save(file), { stdin: Data.of({ version: VERSION, finished, fields, ...reading }).toJson() });
}

/** @internal Leaves the command running in a session of its own, beside a timer that kills it after `seconds`. */
export async function startJob(
  host: Host,
  job: Job,
  { command, stdin = '', result, answers, keepsEnds, folder = '' }: Detached,
  seconds: number,
): Promise<void> {
  const tidy = 'rm -rf "$1.sh" "$1.in" ${3:+"$3"}';
  // If the job was killed, the timer is still there, and by now the job's number may be another process's.
  const isJob = `{ tr '\\0' ' ' <"/proc/$job/cmdline" || ps -ww -o args= -p "$job"; } | grep -qF -e "$1"`;
  const timer = `trap 'kill $!; exit' TERM; sleep "$2" & wait $!; trap '' TERM
    job=$4; ! ${isJob} || (${killCode('$job', ['$job'])}); echo late >"$1.rc"; ${tidy}`;
  const work = `timer=$($(command -v setsid) sh -c "$4" sh "$1" "$2" "$3" $$ >/dev/null & echo $!)
    start=$(date +%s.%N) locale=\${LC_ALL+=$LC_ALL}; export LC_ALL=C
    ${CHOOSE_STARTER}
    run() { true | { ${startInOwnGroup('sh "$1.sh" "$5" "$locale"')}; } <"$1.in" >"$1.out" 6>"$1.err"; }
    __runner_said=$(run "$@" 2>&1); ${READ_ENDING}
    echo "$__runner_status" "$start" "$(date +%s.%N)" >"$1.rc"; kill $timer; ${tidy}`;
  const code = `${TAKE_STANDARD_ERROR}; export PATH="$1"; if [ -n "$2" ]; then LC_ALL=\${2#=}; else unset LC_ALL; fi; set --
${command.text}`;
  await Promise.all([
    recordJob(host, job, result, false, { answers, keepsEnds }),
    ...Object.entries({ sh: code, in: stdin, out: '', err: '' }).map(([ending, text]) =>
      host.run(save(`${job.file}.${ending}`), { stdin: text }),
    ),
  ]);
  // What a shell starts with `&` ignores SIGINT and SIGQUIT for good. The second setsid leads a session, and so forks instead.
  await host.run(
    sh`set -- sh -c ${work} sh ${job.file} ${seconds} ${folder} ${timer} "$PATH"
    PATH=\${PATH:+$PATH:}/usr/bin:/bin; exec </dev/null >/dev/null 2>&1
    if command -v setsid; then setsid setsid "$@"; else trap '' HUP; "$@" & fi`,
    { exactEnvironment: true },
  );
}

/** The job's result so far, as `async_status` gives it. */
export async function readJob(host: Reader, task: Task, id: string): Promise<Fields> {
  const job = await locateJob(host, task, id);
  const read = async (ending: string): Promise<string> =>
    (await host.query(sh`cat -- ${job.file + ending}`, { ok: 'any' })).stdout;
  const [record, ending] = await Promise.all([read(''), read('.rc')]);
  if (record === '') fail('could not find job', progress(job, true));
  const saved = new Map(Data.fromJson(record).entries());
  if (saved.get('version')?.toPlain() !== VERSION) fail('this job was not started by this release of runner');
  const known = Object.fromEntries(saved.get('fields')?.entries() ?? []);
  if (saved.get('finished')?.toPlain()) return { ...known, ...progress(job, true) };
  if (!ending.endsWith('\n')) return { stdout: '', stderr: '', ...progress(job, false) };
  if (ending === 'late\n') fail('async task did not complete within the requested time', progress(job, true));
  const [stdout, stderr] = (await Promise.all([read('.out'), read('.err')])).map((text) =>
    saved.get('keepsEnds')?.toPlain() ? text : text.replace(/[\r\n]+$/, ''),
  );
  // A `date` without `%N` gives whole seconds.
  const [rc = NaN, start, end] = ending.split(' ').map((word) => parseFloat(word));
  if (saved.get('answers')?.toPlain()) {
    return { ...toOutcome(readAnswer(rc, stdout!, stderr!), task).result, ...progress(job, true) };
  }
  return {
    ...known,
    changed: true,
    rc,
    stdout,
    stderr,
    ...(start && end && timing(new Date(start * 1000), new Date(end * 1000))),
    msg: rc === 0 ? '' : 'non-zero return code',
    ...progress(job, true),
  };
}

/** Removes the job's files, and returns the name of the main one. */
export async function removeJob(host: Host, task: Task, id: string): Promise<string> {
  const job = await locateJob(host, task, id);
  const files = ['', '.out', '.err', '.rc'].map((ending) => job.file + ending);
  const { rc } = await host.run(sh`[ -e ${job.file} ] || exit 9; rm -f -- ${files}`, { ok: [0, 9] });
  return rc === 0 ? job.file : fail('could not find job', progress(job, true));
}
