import { posix } from 'node:path';
import { arg, defineModule, fail, planCommand, planRemoval, sh } from 'playbook-runner';
import type { ArgsOf, Change, RemoteFile } from 'playbook-runner';
import { installCrontab, readCrontab, type Crontab } from './crontab.ts';
import { jobNames, variableNames, withJob, withVariable } from './table.ts';
import { bytesOf, linesOf, planLines, readConfig, requireOneLine, type Line } from '../config-lines.ts';

const specs = {
  name: arg.string({ required: true, doc: 'The name by which the job is found again, or the name of the variable.' }),
  job: arg.string({ aliases: ['value'], doc: 'The command, or the value of the variable.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be there.' }),
  user: arg.string({ doc: 'Whose crontab to change, or who runs a job in cron_file.' }),
  cron_file: arg.path({ doc: "A file to change instead of a user's crontab, from /etc/cron.d." }),
  minute: arg.string({ default: '*', doc: 'The minutes at which it runs.' }),
  hour: arg.string({ default: '*', doc: 'The hours.' }),
  day: arg.string({ default: '*', aliases: ['dom'], doc: 'The days of the month.' }),
  month: arg.string({ default: '*', doc: 'The months.' }),
  weekday: arg.string({ default: '*', aliases: ['dow'], doc: 'The days of the week.' }),
  special_time: arg.choice(['annually', 'daily', 'hourly', 'monthly', 'reboot', 'weekly', 'yearly'], {
    doc: 'When it runs, in place of the five fields.',
  }),
  disabled: arg.bool({ default: false, doc: 'Keep the job, commented out.' }),
  env: arg.bool({ default: false, doc: 'Manage a variable instead of a job.' }),
  insertafter: arg.string({ doc: 'Put a new variable after this one.' }),
  insertbefore: arg.string({ doc: 'Put a new variable before this one.' }),
  backup: arg.bool({ default: false, doc: 'Keep the old crontab in a temporary file.' }),
};

type Args = ArgsOf<typeof specs>;

type Table = Crontab | RemoteFile;

const SAVE_BACKUP = sh`backup=$(mktemp "\${TMPDIR:-/tmp}/crontabXXXXXX") && cat >"$backup" && printf %s "$backup"`;

export default defineModule({
  name: 'cron',
  manages: 'cron-job',
  summary: 'Add, change or remove a job or a variable in a crontab.',
  args: specs,
  exclusive: [['insertafter', 'insertbefore']],
  returns: {
    jobs: 'The names of all jobs in the crontab.',
    envs: 'The names of all its variables.',
    cron_file: 'The argument of that name.',
    backup_file: 'The backup, if one was made.',
  },
  notes: [
    'A line break inside a job is an error. Ansible writes it, and adds the further lines again on every run.',
    'Blank lines at the end of the crontab are kept, and cron_file works without the crontab program.',
  ],
  example: `- cron:
    name: rotate logs
    minute: 5
    hour: 3
    job: /usr/local/bin/rotate --all`,
  async read(args, host): Promise<Table> {
    check(args);
    // An earlier task of this name may have had an unknown job.
    host.forecast?.doubtIfUnknown(`cron-job:${args.name}`);
    if (!args.cron_file) return readCrontab(host, args.user);
    const file = await readConfig(host, posix.resolve('/etc/cron.d', args.cron_file));
    if (file.path === '/etc/crontab') fail('Will not manage /etc/crontab via cron_file: it belongs to the system.');
    return file;
  },
  plan(args, table, task) {
    const { name, cron_file } = args;
    if (cron_file && !/^[\w-]+$/.test(posix.basename(cron_file))) {
      task.warn(`Some crons ignore a file named like "${posix.basename(cron_file)}". Use letters, digits, _ and -.`);
    }
    const before = linesOf(table.content);
    const value = args.state === 'present' ? commandOf(args) : undefined;
    const edited = args.env
      ? withVariable(before, name, value, args)
      : withJob(before, name, value === undefined ? value : jobLine(args));
    // cron ignores a last line that is not ended.
    const lines = edited.map((line) => (line.ending ? line : { text: line.text }));
    const isEmptied = !args.env && lines.length < before.length && lines.every(({ text }) => text.trim() === '');
    const isRemoved = isEmptied && 'path' in table;
    const removal = { before: table.content?.toString(), after: '' };
    const changes = isRemoved
      ? planRemoval(table).map((change) => ({ ...change, ...removal }))
      : planTable(args, table, lines);
    const subject = 'crontab backup';
    const undo = [{ subject, irreversible: 'it stays among the temporary files' }];
    const backup = planCommand({ subject, script: SAVE_BACKUP, stdin: table.content ?? '', undo });
    return {
      changes: args.backup && changes.length > 0 ? [backup, ...changes] : changes,
      result: {
        jobs: jobNames(lines),
        envs: variableNames(lines),
        cron_file,
        state: isRemoved ? args.state : undefined,
      },
      report: (outputOf) => ({ backup_file: outputOf(backup)?.stdout }),
      diff: isRemoved
        ? (asked) => (asked ? { ...removal, before_header: table.path, after_header: '/dev/null' } : {})
        : undefined,
    };
  },
});

function commandOf({ job }: Args): string | undefined {
  return job?.replace(/^[\r\n]+|[\r\n]+$/g, '');
}

function timesOf({ minute, hour, day, month, weekday }: Args): string[] {
  return [minute, hour, day, month, weekday];
}

function check(args: Args): void {
  const { name, env, user } = args;
  if (args.special_time && timesOf(args).some((field) => field !== '*'))
    fail('You cannot combine special_time with minute, hour, day, month or weekday.');
  if (env && /[\s=]/.test(name)) fail('Invalid name for environment variable');
  if (args.state === 'absent') return;
  if (args.job === undefined) fail("You must specify 'job' for an entry or variable that is to be present");
  if ((args.insertafter || args.insertbefore) && !env)
    fail('Insertafter and insertbefore parameters place variables, so they need env: true');
  if (args.cron_file && !user) fail('To use cron_file=... parameter, name the user who runs the job');
  requireOneLine({ name, user, job: commandOf(args), 'a time field': timesOf(args).join(' ') });
}

function jobLine(args: Args): string {
  const when = args.special_time ? [`@${args.special_time}`] : timesOf(args);
  return (args.disabled ? '#' : '') + [...when, ...(args.cron_file ? [args.user] : []), commandOf(args)].join(' ');
}

function planTable({ user }: Args, table: Table, lines: readonly Line[]): Change[] {
  // cron ignores a file that its group may write to, so a new one's mode does not depend on the umask.
  if ('path' in table) return planLines(table, lines, { mode: table.exists ? undefined : '0644', report: () => ({}) });
  const content = bytesOf(lines, table.content);
  const subject = user ? `crontab for user "${user}"` : 'crontab';
  return content.equals(table.content) ? [] : [installCrontab.plan({ subject, found: table, content })];
}
