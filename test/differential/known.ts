// The differences from Ansible that are deliberate. Those that change a host are in the module's notes or in "Coming from Ansible".
import type { Answer } from './answers.ts';
import type { Case } from './case.ts';
import type { Difference } from './compare.ts';

export interface Finding extends Difference {
  readonly case: Case;
  readonly answers: { readonly ansible: Answer; readonly runner: Answer };
}

interface Known {
  readonly reason: string;
  /** Patterns for the whole name of the module, and for the start of the aspect. By default they match any. */
  readonly modules?: string;
  readonly aspects?: string;
  readonly when?: (finding: Finding) => unknown;
}

/** Any aspect that is a field of the result. */
const FIELDS = '(?!status$|host$|wording$)';

const theyFailed = ({ answers }: Finding, phrase = /(?:)/): boolean =>
  answers.ansible.result.failed === true && phrase.test(String(answers.ansible.result.msg));
const bothFailed = (finding: Finding): boolean => theyFailed(finding) && finding.answers.runner.result.failed === true;
const hasSetup = ({ case: { setup = '' } }: Finding, state: RegExp): boolean => state.test(setup);
const hasRepeatedLine = ({ case: { setup = '' } }: Finding): boolean => {
  const lines = /printf '(.*?)\\012'/.exec(setup)?.[1]?.split('\\012') ?? [];
  return new Set(lines).size < lines.length;
};
const isChecked = (finding: Finding): boolean => finding.case.keywords.check_mode === true;

/** Whether the two sides are the same once `pattern` is taken out of both. */
const apartFrom = ({ ansible, runner }: Finding, pattern: RegExp): boolean =>
  JSON.stringify(ansible)?.replace(pattern, '') === JSON.stringify(runner)?.replace(pattern, '');

const KNOWN: readonly Known[] = [
  // Results
  { reason: 'results have no exception or invocation', aspects: 'exception|invocation|deprecations' },
  { reason: 'a result has further fields', aspects: FIELDS, when: ({ ansible }) => ansible === undefined },
  { reason: 'a registered diff has another shape', aspects: 'diff' },
  { reason: 'a rare failure is worded differently', aspects: 'wording' },
  {
    reason: 'a failure has other details',
    aspects: FIELDS,
    when: (finding) =>
      bothFailed(finding) &&
      !(/^(command|shell|uri|get_url)$/.test(finding.case.module) && /^(rc|status)/.test(finding.aspect)),
  },
  {
    reason: 'the reason for a skip is worded differently',
    aspects: 'msg',
    when: ({ answers }) => answers.ansible.result.skipped,
  },
  { reason: "src is not Ansible's temporary file", modules: 'copy|template|assemble|get_url', aspects: 'src' },
  { reason: 'a command line is spelt differently', modules: 'unarchive|synchronize', aspects: 'cmd|extract_results' },
  { reason: 'an async result has no data', modules: 'command|shell', aspects: 'data' },
  {
    reason: 'rc is 128 plus the signal',
    modules: 'command|shell',
    aspects: 'rc',
    when: ({ ansible }) => ansible === '-15',
  },
  { reason: 'an archive is packed by another program', modules: 'archive', aspects: 'size' },
  {
    reason: 'check mode describes its result differently',
    modules: 'archive|copy|get_url|assemble|group',
    aspects: FIELDS,
    when: isChecked,
  },
  {
    reason: 'a folder that holds one file has no md5sum',
    modules: 'copy',
    aspects: 'md5sum',
    when: ({ runner }) => !runner,
  },
  {
    reason: 'check mode does not warn of a number without a name',
    modules: 'file',
    aspects: 'warnings',
    when: isChecked,
  },

  {
    reason: 'a link with no attributes to set draws no warning',
    modules: 'file',
    aspects: 'warnings',
    when: ({ ansible }) => String(ansible).includes('Cannot set fs'),
  },
  {
    reason: 'useradd has no home to complain of',
    modules: 'user',
    aspects: 'stderr',
    when: ({ ansible }) => /already exists|Not copying/.test(String(ansible)),
  },

  // Where Ansible fails
  {
    reason: 'Ansible crashes',
    when: (finding) =>
      theyFailed(finding, /^Module result deserialization failed|^Task failed: Module failed/) ||
      (theyFailed(finding, /^Error executing command/) && finding.answers.ansible.result.rc === 32),
  },
  {
    reason: 'check mode does not know what earlier tasks would have made of a missing folder or account',
    aspects: 'status',
    when: (finding) => isChecked(finding) && theyFailed(finding, /Not a directory|does not exist|failed to look up/),
  },
  {
    reason: 'a file is not written if it cannot get its owner',
    aspects: 'host',
    when: (finding) => bothFailed(finding) && theyFailed(finding, /^ch(own|grp) failed/),
  },
  {
    reason: 'a link that leads nowhere is touched through, and outlives a failed write',
    modules: 'file|copy|template',
    when: (finding) => hasSetup(finding, /t\.gone/) && theyFailed(finding, /^Error while updating|^failed to validate/),
  },

  // Hosts
  {
    reason: "another user's file keeps its mode when it is replaced",
    aspects: 'host|mode',
    when: (finding) =>
      finding.case.keywords.become &&
      /file 600|0600/.test(JSON.stringify(finding.ansible)) &&
      /file 644|0644/.test(JSON.stringify(finding.runner)),
  },
  {
    reason: 'the line break after a value is dropped',
    modules: 'cron',
    when: ({ case: { args } }) => args.env && String(args.job).endsWith('\n'),
  },
  {
    reason: 'curl sends no body with HEAD',
    modules: 'uri',
    aspects: 'content_length|msg',
    when: ({ case: { args } }) => args.method === 'HEAD' && args.body,
  },
  {
    reason: 'no bare option is added beside one with a value',
    modules: 'ini_file',
    when: ({ case: { args }, answers }) =>
      args.allow_no_value && (args.value ?? args.values) !== undefined && answers.ansible.result.msg === 'option added',
  },
  {
    reason: 'no section is made up for the part before the first',
    modules: 'ini_file',
    when: ({ answers }) => String(answers.runner.result.msg).startsWith('the part before the first'),
  },
  {
    reason: 'check mode tells of attributes too',
    modules: 'ini_file',
    aspects: 'status',
    when: (finding) => isChecked(finding) && finding.ansible === 'ok "OK"' && finding.runner === 'changed "OK"',
  },
  {
    reason: 'a hard link is made to what its source leads to, and gets the attributes itself',
    modules: 'file',
    when: (finding) =>
      finding.case.args.state === 'hard' && finding.case.args.follow !== false && hasSetup(finding, /ln -s \w\.real/),
  },
  {
    reason: 'a file is no folder, even with a final slash',
    modules: 'file',
    aspects: 'status',
    when: ({ case: { args }, runner }) => args.state === 'directory' && String(runner).includes('File exists'),
  },
  {
    reason: 'content does not go into a linked folder under a temporary name',
    modules: 'copy',
    when: ({ answers }) =>
      String(answers.runner.result.msg).includes('content with a dir') && answers.ansible.result.changed,
  },
  {
    reason: 'validate leaves the source alone, and a refused file gets no backup',
    aspects: 'host',
    when: (finding) =>
      finding.case.args.validate && /^\{"\.\/(one|s|\S*BACKUP~)":"[^:]*:[^:]*\}$/.test(JSON.stringify(finding.ansible)),
  },
  { reason: 'apt-get installs a deb file, and simulates first', modules: 'apt', aspects: 'stdout|stderr' },
  {
    reason: 'a virtual name needs a version that provides it',
    modules: 'apt',
    when: ({ case: { args, setup = '' } }) => String(args.name).endsWith('virtual') && setup.includes('_1.deb'),
  },
  {
    reason: 'a source is enabled only once',
    modules: 'apt_repository',
    when: (finding) => hasSetup(finding, /(deb file:\S+ stable main).*\1/),
  },
  {
    reason: 'lines about other keys keep their bytes, and another name of the file keeps its owner',
    modules: 'authorized_key',
    aspects: 'host',
    when: (finding) => hasSetup(finding, /\.twin/) || hasRepeatedLine(finding),
  },
  {
    reason: 'a folder is no file of keys',
    modules: 'authorized_key',
    when: ({ answers }) => String(answers.runner.result.msg).includes('is a directory'),
  },
  {
    reason: 'a rewritten file keeps its setuid bit',
    aspects: 'host|mode',
    when: (finding) =>
      hasSetup(finding, /chown bin:adm \S+; chmod 6755/) && apartFrom(finding, /(?<=file |"0)[246](?=\d{3}\b)/g),
  },
  {
    reason: 'a file that remote_src replaces keeps its owner and mode',
    modules: 'copy',
    aspects: 'host|mode|[ug]id|owner|group',
    when: (finding) => finding.case.args.remote_src && hasSetup(finding, />t[;.]/),
  },
  {
    reason: 'Ansible takes a file for a folder in check mode',
    modules: 'copy',
    when: (finding) =>
      isChecked(finding) && finding.case.args.force === false && String(finding.case.args.dest).endsWith('/'),
  },
  {
    reason: 'Ansible assembles into a file called src in a folder',
    modules: 'assemble',
    when: ({ answers }) => String(answers.ansible.result.dest).endsWith('/src'),
  },
  {
    reason: 'a last line without a line break is a line, and gets none unless something changes',
    modules: 'lineinfile|blockinfile|ini_file',
    when: (finding) => hasSetup(finding, /(?<!\\012|')' >t/),
  },
  {
    reason: 'no folder or table is made in order to remove something',
    modules: 'ini_file|blockinfile|mount',
    aspects: 'host',
    when: (finding) =>
      /^(absent|unmounted)/.test(String(finding.case.args.state)) && JSON.stringify(finding.runner) === '{}',
  },
  {
    reason: 'other lines keep their bytes',
    modules: 'sysctl|yum_repository',
    aspects: 'host',
    when: (finding) => hasSetup(finding, /name=Two|(a\.\w=[\d ]+)\\012.*\1/),
  },
  {
    reason: 'noauto is not given twice',
    modules: 'mount',
    aspects: 'host|opts',
    when: (finding) => apartFrom(finding, /(,noauto)+/g),
  },
  {
    reason: "all of a host's keys of one type are replaced",
    modules: 'known_hosts',
    aspects: 'host|size',
    when: (finding) => hasSetup(finding, /(\bweb\b|\bdb\b).*\\012.*\1/),
  },
  {
    reason: 'script expands its guards',
    modules: 'script',
    when: ({ case: { args } }) => /[~$]/.test(JSON.stringify([args.creates, args.removes])),
  },
  {
    reason: 'remove leaves what was not packed',
    modules: 'archive',
    aspects: 'host',
    when: ({ case: { args } }) => args.remove && args.exclusion_patterns,
  },
  {
    reason: 'a folder whose members are all excluded gets the attributes',
    modules: 'unarchive',
    aspects: 'host',
    when: ({ case: { args } }) => String(args.exclude).endsWith('/*'),
  },
];

export function knownReason(finding: Finding): string | undefined {
  const fits = ({ modules = '.*', aspects = '', when }: Known): boolean =>
    new RegExp(`^(${modules})$`).test(finding.case.module) &&
    new RegExp(`^(${aspects})`).test(finding.aspect) &&
    (!when || Boolean(when(finding)));
  return KNOWN.find(fits)?.reason;
}
