import { posix } from 'node:path';
import { arg, defineModule, fail, type ArgsOf } from 'playbook-runner';
import { linesOf, planLines, readConfig, requireOneLine, type Line } from '../system/config-lines.ts';

// prettier-ignore
const ITEMS = [
  'core', 'data', 'fsize', 'memlock', 'nofile', 'rss', 'stack', 'cpu', 'nproc', 'as', 'maxlogins', 'maxsyslogins',
  'priority', 'locks', 'sigpending', 'msgqueue', 'nice', 'rtprio', 'chroot',
] as const;

const specs = {
  domain: arg.string({ required: true, doc: 'A user, an @group, a range of numbers, or *.' }),
  limit_type: arg.choice(['soft', 'hard', '-'], { required: true, doc: 'Which limit. A dash means both.' }),
  limit_item: arg.choice(ITEMS, { required: true, doc: 'What is limited.' }),
  value: arg.string({ required: true, doc: 'A number, or unlimited.' }),
  use_max: arg.bool({ default: false, doc: "Keep the file's value if it is greater." }),
  use_min: arg.bool({ default: false, doc: "Keep the file's value if it is less." }),
  dest: arg.path({ default: '/etc/security/limits.conf', doc: 'The file. It is made if it is missing.' }),
  comment: arg.string({ default: '', doc: 'Follows the limit on a line that is written.' }),
  backup: arg.bool({ default: false, doc: 'Keep a copy of the file if it changes.' }),
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'pam_limits',
  summary: 'Set a resource limit in limits.conf.',
  args: specs,
  returns: { msg: 'The line that sets the limit.', backup_file: 'The copy, if one was made.' },
  notes: [
    "Without comment, a line keeps its own. Ansible gives it another line's, and fails if any other line is invalid.",
    'For nice and priority, -1 is a number. Ansible takes it for unlimited.',
  ],
  example: `- community.general.pam_limits:
    domain: postgres
    limit_type: soft
    limit_item: nofile
    value: 65536`,
  read: ({ dest }, host) => readConfig(host, dest),
  plan(args, file) {
    const { domain, limit_type, limit_item, value, comment, backup } = args;
    if (args.use_max && args.use_min) fail('Cannot use use_min and use_max together');
    if (!/^[^\s#]+$/.test(domain)) fail(`The domain "${domain}" must be one word without "#"`);
    if (Number.isNaN(magnitude(limit_item, value))) fail(`The value "${value}" is invalid for ${limit_item}`, {}, HINT);
    requireOneLine({ comment });
    if (!file.parent.exists) fail(`The directory ${posix.dirname(file.path)} does not exist`);
    const textOf = (remark: string): string =>
      [domain, limit_type, limit_item, value, remark ? `#${remark}` : []].flat().join('\t');
    let own: Line | undefined;
    const lines = linesOf(file.content).map((line) => {
      const [, limit = '', remark = ''] = /^([^#]*)#?(.*)/s.exec(line.text)!;
      const [who, type, item, present, ...rest] = limit.trim().split(/\s+/);
      if (who !== domain || type !== limit_type || item !== limit_item || !present || rest.length > 0) return line;
      return (own = isKept(args, present) ? line : { ...line, text: textOf(comment || remark) });
    });
    if (!own) lines.push((own = { text: textOf(comment) }));
    return { changes: planLines(file, lines, { backup }), result: { msg: `${own.text}\n` } };
  },
});

const HINT = 'nice and priority go from -20 to 19. Other limits are a whole number, unlimited, infinity or -1.';

/** NaN for a value that the item cannot have. */
function magnitude(item: string, value: string): number {
  if (item === 'chroot' && /^\/[^\s#]*$/.test(value)) return 0;
  if (item === 'nice' || item === 'priority')
    return /^[-+]?\d+$/.test(value) && Number(value) >= -20 && Number(value) <= 19 ? Number(value) : NaN;
  if (['unlimited', 'infinity', '-1'].includes(value)) return Infinity;
  return /^\d+$/.test(value) ? Number(value) : NaN;
}

function isKept({ limit_item, value, use_max, use_min }: Args, present: string): boolean {
  const [old, wanted] = [magnitude(limit_item, present), magnitude(limit_item, value)];
  return present === value || (use_max && old >= wanted) || (use_min && old <= wanted);
}
