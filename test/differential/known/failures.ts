// Where both fail, and say so differently.
import { bothFailed, FILE_FIELDS, isAdded, isMissing, OUTPUT, theyFailed, weFailed, type Rule } from './rule.ts';

const WRITERS = 'file|copy|template|assemble|lineinfile|blockinfile|replace|ini_file|get_url';

export const CRASH = /^Module result deserialization failed/;

/** By module, the fields of a failure that only runner gives. */
const ADDED = {
  [`${WRITERS}|tempfile|dnf`]: `rc|${OUTPUT}`,
  'file|copy|template|assemble': `path|src|checksum|${FILE_FIELDS}`,
  lineinfile: 'exit_status',
  'command|shell': 'start|end|delta|cmd\\[\\]',
  group: 'rc',
};

/** And those that only Ansible gives. */
const MISSING = {
  [`${WRITERS}|archive`]: `path|${FILE_FIELDS}`,
  'copy|template': 'checksum|diff(\\[\\]\\.\\w+)?',
  copy: `exit_status|${OUTPUT}`,
  archive: 'dest|expanded_paths|expanded_exclude_paths',
  get_url: 'checksum_dest|checksum_src|dest|elapsed|url',
  apt: 'cache_updated|cache_update_time',
  'command|git': 'cmd',
  known_hosts: 'rc',
  locale_gen: '(output\\.|vars\\.)?(name\\[\\]|ubuntu_mode|mechanism)',
  lineinfile: 'warnings\\[\\]',
};

/** The module, Ansible's message, and runner's for the same failure. */
const WORDINGS: readonly (readonly [string, RegExp, RegExp])[] = [
  ['apt', /^'\S*apt-get .*' failed: E: Held/, /^'apt-get .*' failed: E: Held/],
  ['assemble', /^attempted to take checksum of directory/, /is a directory$/],
  ['authorized_key|ini_file', /^invalid key specified|^Parameter 'value\(s\)'/, /is a directory, not a regular file$/],
  ['authorized_key|ini_file', CRASH, /is a directory, not a regular file$/],
  [
    'copy|template',
    CRASH,
    /already exists as a|File exists$|Not a directory$|cannot overwrite non-directory|^Destination directory/,
  ],
  [
    'copy',
    /^Destination (directory )?\S+ (does not exist|not writable)$|^failed to validate$/,
    /already exists as a|with a dir/,
  ],
  ['copy', /Not a directory$/, /already exists as a|File exists$|Not a directory$|cannot overwrite non-directory/],
  ['file', /^Error while linking: \[Errno/, /^Error while linking: ln: /],
  ['file', /^Error, could not touch target/, /Not a directory|does not exist|Is a directory|look up user/],
  ['get_url', /^The checksum for \S+ did not match/, /^The checksum for \S+ did not match/],
  ['timezone', /given timezone \S+ is not available/, /^given timezone \S+ is not available/],
  ['lineinfile', /^failed to validate: rc:1/, /^failed to validate/],
];

export const FAILURES: readonly Rule[] = [
  ...Object.entries(ADDED).map(([modules, aspects]): Rule => ({
    reason: 'a failure has further details',
    modules,
    aspects,
    when: (finding) => bothFailed(finding) && isAdded(finding),
  })),
  ...Object.entries(MISSING).map(([modules, aspects]): Rule => ({
    reason: 'a failure has fewer details',
    modules,
    aspects,
    when: (finding) => bothFailed(finding) && isMissing(finding),
  })),
  ...WORDINGS.map(([modules, theirs, ours]): Rule => ({
    reason: 'a rare failure is worded differently',
    modules,
    aspects: 'wording',
    when: (finding) => theyFailed(finding, theirs) && weFailed(finding, ours),
  })),
  {
    reason: 'a failure has no traceback of a module that crashed',
    modules: 'authorized_key|ini_file|copy|template',
    aspects: 'module_stdout|module_stderr|rc',
    when: (finding) => theyFailed(finding, CRASH) && isMissing(finding),
  },
  {
    reason: 'an unknown version is found out before the checkout',
    modules: 'git',
    aspects: `rc|${OUTPUT}`,
    when: (finding) => bothFailed(finding) && /invalid reference/.test(String(finding.answers.runner.result.stderr)),
  },
  {
    reason: 'a script whose folder is missing has not run',
    modules: 'script',
    aspects: `changed|${OUTPUT}`,
    when: (finding) =>
      weFailed(finding, /Unable to change directory/) && finding.answers.runner.result.changed === false,
  },
  {
    reason: 'cmd is the code, even if its shell is missing',
    modules: 'shell',
    aspects: 'cmd',
    when: (finding) => bothFailed(finding) && finding.runner === JSON.stringify(finding.case.args.cmd),
  },
  {
    reason: 'an excluded package is not available',
    modules: 'dnf',
    aspects: 'failures\\[\\]',
    when: ({ ansible, runner }) =>
      /filtered out by exclude/.test(String(ansible)) && /No package .* available/.test(String(runner)),
  },
];
