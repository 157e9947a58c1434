import { posix } from 'node:path';
import {
  arg,
  checksumOf,
  defineModule,
  fail,
  planCommand,
  planRemoval,
  queryProgram,
  requireProgram,
  sh,
} from 'playbook-runner';
import type { ArgsOf, Change, Fields, Host, Reader, RemoteFile, Script } from 'playbook-runner';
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

interface Table {
  readonly content: Buffer | undefined;
  /** Undefined for a user's crontab, which only `crontab` may touch. */
  readonly file?: RemoteFile;
  readonly command?: Script;
  /** The SHA-1 of all that `crontab -l` printed. */
  readonly checksum?: string;
}

export default defineModule({
  name: 'cron',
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
    if (!args.cron_file) return readCrontab(host, args.user);
    const file = await readConfig(host, posix.resolve('/etc/cron.d', args.cron_file));
    if (file.path === '/etc/crontab') fail('Will not manage /etc/crontab via cron_file: it belongs to the system.');
    return { content: file.content, file };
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
    const changes = table.file && isEmptied ? planRemoval(table.file) : planTable(args, table, lines);
    const backup = args.backup && changes.length > 0 ? [planBackup(table)] : [];
    const state = table.file && isEmptied ? args.state : undefined;
    return {
      changes: [...backup, ...changes],
      result: { jobs: jobNames(lines), envs: variableNames(lines), cron_file, state },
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
    fail('You must specify time and date fields or special time.');
  if (env && /[\s=]/.test(name)) fail('Invalid name for environment variable');
  if (args.state === 'absent') return;
  if (args.job === undefined) fail("You must specify 'job' to install a new cron job or variable");
  if ((args.insertafter || args.insertbefore) && !env)
    fail('Insertafter and insertbefore parameters are valid only with env=yes');
  if (args.cron_file && !user) fail('To use cron_file=... parameter you must specify user=... as well');
  requireOneLine({ name, user, job: commandOf(args), 'a time field': timesOf(args).join(' ') });
}

function jobLine(args: Args): string {
  const when = args.special_time ? [`@${args.special_time}`] : timesOf(args);
  return (args.disabled ? '#' : '') + [...when, ...(args.cron_file ? [args.user] : []), commandOf(args)].join(' ');
}

/** Some crons print the three lines that they put at the top themselves. */
const OWN_HEADER =
  /^# DO NOT EDIT THIS FILE - edit the master and reinstall.*\n# \(.* installed on .*\n# \(.*version.*\n/;

async function readCrontab(host: Reader, user: string | undefined): Promise<Table> {
  // Only root may pass -u, even with one's own name.
  const command = sh`crontab ${!!user && user !== (await host.account()).user && ['-u', user]}`;
  const { rc, bytes } = await queryProgram(host, sh`${requireProgram('crontab')}; ${command} -l`, { ok: [0, 1] });
  const header = OWN_HEADER.exec(bytes.toString('latin1'))?.[0] ?? '';
  return { content: rc === 0 ? bytes.subarray(header.length) : undefined, command, checksum: checksumOf(bytes)! };
}

function planTable(
  { user }: Args,
  { content = Buffer.alloc(0), file, command, checksum }: Table,
  lines: readonly Line[],
): Change[] {
  // cron passes over a file that its group may write to, so the umask has no say.
  if (file) return planLines(file, lines, { mode: file.exists ? undefined : '0644', report: () => ({}) });
  const wanted = bytesOf(lines, content);
  if (wanted.equals(content)) return [];
  // A connection that drops looks like the end of the input, and must not install half a table.
  const install = sh`table=$(cat; echo .) && table=\${table%.} && [ "$(printf %s "$table" | wc -c)" -eq ${wanted.length} ] &&
printf %s "$table" | ${command} -`;
  const subject = user ? `crontab for user "${user}"` : 'crontab';
  const expects = { query: sh`${command} -l 2>/dev/null`, checksum: checksum! };
  return [
    planCommand({
      subject,
      before: content.toString(),
      after: wanted.toString(),
      script: install,
      stdin: wanted,
      expects,
    }),
  ];
}

function planBackup({ content = Buffer.alloc(0) }: Table): Change {
  const save = sh`backup=$(mktemp "\${TMPDIR:-/tmp}/crontabXXXXXX") && cat >"$backup" && printf %s "$backup"`;
  const apply = async (host: Host): Promise<Fields> => ({
    backup_file: (await host.run(save, { stdin: content })).stdout,
  });
  return { subject: 'backup', apply };
}
