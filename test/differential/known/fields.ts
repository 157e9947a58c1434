// Fields in which the results of the same outcome differ.
import { alikeAfter, ANY, apartFrom, FILE_FIELDS, hasSetup, isAdded, isChecked, isMissing, OUTPUT } from './rule.ts';
import type { Finding, Rule } from './rule.ts';

function rulesFor(reason: string, when: Rule['when'], table: Record<string, string>): Rule[] {
  return Object.entries(table).map(([modules, aspects]) => ({ reason, modules, aspects, when }));
}

const theirs = ({ ansible }: Finding, pattern: RegExp): boolean => pattern.test(String(ansible));
const ours = ({ runner }: Finding, pattern: RegExp): boolean => pattern.test(String(runner));
const sortedWords = (text: string): string =>
  text
    .replace(/'--' |\\|['"]|\/usr\/bin\//g, '')
    .split(' ')
    .toSorted()
    .join(' ');

export const FIELDS: readonly Rule[] = [
  {
    reason: 'results have no traceback',
    modules: ANY,
    aspects: 'exception',
    when: (finding) => isMissing(finding) && theirs(finding, /^"\(traceback unavailable\)"$/),
  },
  {
    reason: "results have no deprecations of a collection's Python",
    modules: 'authorized_key|mount|synchronize|sysctl',
    aspects: 'deprecations\\[\\]\\..*',
    when: (finding) =>
      isMissing(finding) &&
      (finding.answers.ansible.result.deprecations as { msg: string }[]).every(({ msg }) =>
        /module_utils|^Passing `warnings`/.test(msg),
      ),
  },
  ...rulesFor('a result has a field of a later release', isAdded, {
    'stat|find': '(stat|files\\[\\])\\.disk_usage_bytes',
  }),
  ...rulesFor('a result has a further field', isAdded, { fetch: 'file', cron: 'jobs|envs' }),
  ...rulesFor(
    'a skipped task has not failed',
    (finding) => isAdded(finding) && finding.runner === 'false' && finding.answers.ansible.result.skipped,
    { 'fetch|script|unarchive|uri': 'failed' },
  ),
  ...rulesFor('check mode has the fields of a real run', (finding) => isChecked(finding) && isAdded(finding), {
    'copy|template': 'dest|checksum|src|md5sum',
    'assemble|ini_file': FILE_FIELDS,
    'user|group': 'name|state|system|gid|groups|force|remove|create_home',
    known_hosts: `name|path|key|hash_host|${FILE_FIELDS}`,
    archive: 'archived\\[\\]',
  }),
  {
    reason: 'check mode tells what a real run would leave',
    modules: 'archive|group',
    aspects: 'dest_state|archived|gid',
    when: (finding) =>
      isChecked(finding) &&
      (finding.aspect === 'gid'
        ? finding.runner === String(finding.case.args.gid)
        : theirs(finding, /^("absent"|\[\])$/) && ours(finding, /^("(archive|compress|incomplete)"|undefined)$/)),
  },
  ...rulesFor(
    'check mode names no backup, command or new folder',
    (finding) => isChecked(finding) && isMissing(finding),
    {
      assemble: 'backup_file',
      pip: 'cmd',
      copy: 'msg',
    },
  ),
  {
    reason: 'the reason for a skip is worded differently',
    modules: 'uri|unarchive',
    aspects: 'msg',
    when: (finding) => [theirs, ours].every((side) => side(finding, /does not support check mode/)),
  },
  {
    reason: "src is not Ansible's temporary file",
    modules: 'copy|template|assemble|get_url',
    aspects: 'src|diff(\\[\\])?\\.after_header',
    when: (finding) =>
      theirs(finding, /\/\.ansible\/tmp\//) &&
      ('content' in finding.case.args
        ? isMissing(finding)
        : ours(finding, new RegExp(`/${finding.case.id}\\b|/\\.ansible/tmp/`))),
  },
  {
    reason: 'an empty diff is left out',
    modules: 'alternatives|apt|apt_repository',
    aspects: 'diff(\\.before|\\.after)?',
    when: (finding) =>
      [finding.ansible, finding.runner].every((side) => /^(\{\}|\[\]|""|undefined)$/.test(String(side))),
  },
  ...rulesFor(
    'a diff is registered only under --diff',
    (finding) => isMissing(finding) && !finding.case.keywords.diff,
    { unarchive: 'diff\\.prepared', apt: 'diff\\.prepared' },
  ),
  {
    reason: "a diff does not tell a new file's default mode, or a link's times",
    modules: 'file|lineinfile|blockinfile',
    aspects: 'diff(\\[\\])?\\.(before|after)\\.(mode|[am]time)',
    when: (finding) => isMissing(finding) && (!hasSetup(finding, />t\b/) || finding.case.args.state === 'hard'),
  },
  {
    reason: 'the diff of a link that is replaced does not start from what that leads to',
    modules: 'copy|template',
    aspects: 'diff\\[\\]\\.before(_header)?',
    when: (finding) =>
      hasSetup(finding, /ln -s t\.real/) && !finding.case.args.follow && ours(finding, /^(""|undefined)$/),
  },
  {
    reason: 'a diff tells of the setuid bit that a new owner clears',
    modules: 'file',
    aspects: 'diff\\.(before|after)\\.mode',
    when: (finding) => isAdded(finding) && hasSetup(finding, /chmod [246]755/),
  },
  {
    reason: 'the diff of a file without lines has no line break',
    modules: 'ini_file',
    aspects: 'diff\\.after',
    when: ({ ansible, runner }) => ansible === '"\\n"' && runner === '""',
  },
  {
    reason: 'a command line has the same words in another order or quoting',
    modules: 'synchronize|pip',
    aspects: 'cmd(\\[\\])?',
    when: (finding) => alikeAfter(finding, (text) => sortedWords(text.replace(/(?<=\w)(?=[<>]=?\d)|,/g, ' '))),
  },
  {
    reason: 'tar and unzip get other options, and are not run to set attributes',
    modules: 'unarchive',
    aspects: 'extract_results\\.(cmd\\[\\]|rc|out|err)',
    when: (finding) => finding.aspect.endsWith(']') || !finding.answers.runner.result.extract_results,
  },
  {
    reason: 'an archive is packed by another program',
    modules: 'archive',
    aspects: 'size',
    when: (finding) => ours(finding, /^[1-9]\d*$/),
  },
  {
    reason: 'an async result has no data',
    modules: 'command|shell',
    aspects: 'data',
    when: (finding) => isMissing(finding) && finding.ansible === '""',
  },
  {
    reason: 'apt-get installs a deb file, where Ansible runs dpkg',
    modules: 'apt',
    aspects: OUTPUT,
    when: (finding) => finding.case.args.deb,
  },
  {
    reason: 'results has no remarks',
    modules: 'dnf',
    aspects: 'results(\\[\\])?',
    when: ({ answers }) => {
      const [wanted, given] = [answers.ansible, answers.runner].map(({ result }) => result.results as string[]);
      const packages = wanted!.filter((line) => !/^(No match for argument|Packages providing|Installed \/)/.test(line));
      return packages.toSorted().join() === given?.toSorted().join();
    },
  },
  {
    reason: 'a link that leads nowhere is described itself',
    modules: 'file',
    aspects: FILE_FIELDS,
    when: (finding) => isAdded(finding) && finding.answers.runner.result.state === 'link',
  },
  {
    reason: 'what a link at dest leads to is described',
    modules: 'get_url',
    aspects: 'mode|state|size',
    when: (finding) =>
      finding.answers.ansible.result.state === 'link' && (isChecked(finding) || finding.answers.runner.result.failed),
  },
  {
    reason: 'curl sends no body with HEAD',
    modules: 'uri',
    aspects: 'content_length|msg',
    when: (finding) => finding.case.args.method === 'HEAD' && finding.case.args.body && apartFrom(finding, /\d/g),
  },
  {
    reason: "check mode's HEAD does not become GET after a redirect",
    modules: 'get_url',
    aspects: 'msg|checksum_src',
    when: (finding) => isChecked(finding) && String(finding.case.args.url).includes('/moved'),
  },
  {
    reason: 'a program is named without its folder',
    modules: 'timezone',
    aspects: 'msg',
    when: (finding) => apartFrom(finding, /\/usr\/bin\//g),
  },
  {
    reason: 'check mode gives the name that the host would have',
    modules: 'hostname',
    aspects: 'ansible_facts\\.ansible_(fqdn|domain)',
    when: (finding) =>
      isChecked(finding) && String(finding.case.args.name).endsWith(JSON.parse(String(finding.runner)) as string),
  },
  {
    reason: 'a warning is given only where it applies',
    modules: 'file',
    aspects: 'warnings\\[\\]',
    when: (finding) =>
      [finding.ansible, finding.runner].every((side) =>
        /^("Cannot set fs attributes"|undefined)$/.test(String(side)),
      ) ||
      (isChecked(finding) && isMissing(finding) && theirs(finding, /failed to look up/)),
  },
  {
    reason: 'useradd has no home to complain of',
    modules: 'user',
    aspects: OUTPUT,
    when: (finding) =>
      isMissing(finding) &&
      /^useradd: warning: the home.*\n.*Not copying.*\n$/.test(String(finding.answers.ansible.result.stderr)),
  },
  {
    reason: 'an account that cannot be unlocked draws a warning, and usermod is not asked',
    modules: 'user',
    aspects: `${OUTPUT}|warnings\\[\\]`,
    when: (finding) =>
      ours(finding, /stays locked/) ||
      (isMissing(finding) && String(finding.answers.ansible.result.stderr).startsWith('usermod: unlocking')),
  },
];
