// Where the status or the host differs, because Ansible has a plain bug or loses data.
import { CRASH } from './failures.ts';
import {
  alikeAfter,
  apartFrom,
  attributesOf,
  bothFailed,
  everyPath,
  hasSetup,
  isChecked,
  textOf,
  theyFailed,
  weFailed,
  weLeftAlone,
  type Finding,
  type Rule,
} from './rule.ts';

const WRITERS = 'copy|template|assemble|lineinfile|blockinfile|replace|ini_file|get_url';

/** The statuses, such as `changed ok`, with Ansible's first. */
const statuses = ({ answers }: Finding): string =>
  [answers.ansible, answers.runner]
    .map(({ result: { failed, skipped, changed } }) =>
      failed ? 'failed' : skipped ? 'skipped' : changed ? 'changed' : 'ok',
    )
    .join(' ');

/** For the aspects `status` and `host`: the statuses must be these, and the host must pass `isRight`. */
const outcome = (finding: Finding, pair: RegExp, isRight: (finding: Finding) => boolean = weLeftAlone): boolean =>
  pair.test(statuses(finding)) && (finding.aspect !== 'host' || isRight(finding));

/** Whether each file that differs has the same attributes on both sides, and texts that are the same after `change`. */
const textsAlikeAfter = (finding: Finding, change: (text: string) => string): boolean =>
  everyPath(
    finding,
    (_path, theirs, ours) =>
      attributesOf(theirs) === attributesOf(ours) && change(textOf(theirs)) === change(textOf(ours)),
  );

const distinctLines = (text: string): string =>
  [...new Set(text.replaceAll(' ', '').split('\n'))].toSorted().join('\n');
const sameTexts = (finding: Finding): boolean =>
  everyPath(finding, (_path, theirs, ours) => textOf(theirs) === textOf(ours));
const onlyAt =
  (paths: RegExp) =>
  (finding: Finding): boolean =>
    everyPath(finding, (path) => paths.test(path));
const lacksFinalBreak = (finding: Finding): boolean => hasSetup(finding, /(?<!\\012|')' >t/);

export const OUTCOMES: readonly Rule[] = [
  {
    reason: 'Ansible crashes where both fail, after it has changed something',
    modules: 'authorized_key|ini_file|copy|template',
    aspects: 'host',
    when: (finding) => bothFailed(finding) && theyFailed(finding, CRASH) && weLeftAlone(finding),
  },
  {
    reason: 'Ansible crashes on a link that leads nowhere',
    modules: 'authorized_key',
    aspects: 'status|host',
    when: (finding) =>
      theyFailed(finding, CRASH) &&
      hasSetup(finding, /ln -s \.ssh/) &&
      outcome(finding, /changed$/, onlyAt(/^\.\/\.ssh/)),
  },
  {
    reason: 'Ansible crashes on values without an option',
    modules: 'ini_file',
    aspects: 'status|host',
    when: (finding) => theyFailed(finding, CRASH) && !finding.case.args.option && !weFailed(finding),
  },
  {
    reason: 'Ansible fails if a command ends before it has read its input',
    modules: 'command|shell',
    aspects: 'status',
    when: (finding) => finding.answers.ansible.result.rc === 32 && finding.answers.runner.result.rc === 0,
  },
  {
    reason: 'check mode leaves a missing folder to an earlier task',
    modules: 'get_url',
    aspects: 'status',
    when: (finding) => isChecked(finding) && theyFailed(finding, /does not exist/) && outcome(finding, /changed$/),
  },
  {
    reason: 'a file is not written if it cannot get its owner',
    modules: WRITERS,
    aspects: 'host',
    when: (finding) =>
      theyFailed(finding, /^ch(own|grp) failed/) && weFailed(finding, /ch(own|grp) failed/) && weLeftAlone(finding),
  },
  {
    reason: 'a link that leads nowhere is touched through',
    modules: 'file',
    aspects: 'status|host',
    when: (finding) =>
      theyFailed(finding, /^Error while updating.*t\.gone/) && outcome(finding, /changed$/, onlyAt(/^\.\/t\.gone$/)),
  },
  {
    reason: 'a link, the source and the backups are left alone when validate refuses',
    modules: 'copy|template',
    aspects: 'host',
    when: (finding) => theyFailed(finding, /^failed to validate/) && weFailed(finding) && weLeftAlone(finding),
  },
  {
    reason: 'validate does not give the source the attributes',
    modules: 'copy',
    aspects: 'host',
    when: (finding) =>
      finding.case.args.validate && onlyAt(/^\.\/(one|s)$/)(finding) && weLeftAlone(finding) && sameTexts(finding),
  },
  {
    reason: "another user's file keeps its mode when it is replaced",
    modules: WRITERS,
    aspects: 'host|mode',
    when: (finding) =>
      finding.case.keywords.become &&
      JSON.stringify(finding.ansible).replace(/(?<=file |"0)600\b/g, '644') === JSON.stringify(finding.runner),
  },
  {
    reason: 'a rewritten file keeps its setuid bit',
    modules: WRITERS,
    aspects: 'host|mode|diff\\[\\]\\.before\\.mode',
    when: (finding) =>
      hasSetup(finding, /chown bin:adm \S+; chmod 6755/) && apartFrom(finding, /(?<=file |"0)[246](?=\d{3}\b)/g),
  },
  {
    reason: 'a file that remote_src replaces keeps its owner and mode',
    modules: 'copy',
    aspects: 'host|mode|[ug]id|owner|group',
    when: (finding) =>
      finding.case.args.remote_src &&
      hasSetup(finding, />t[;.]/) &&
      (finding.aspect !== 'host' || (onlyAt(/^\.\/t(\.real)?$/)(finding) && sameTexts(finding))),
  },
  {
    reason: 'Ansible copies nothing into a folder that it has just made, under force: false',
    modules: 'copy',
    aspects: 'status|host',
    when: (finding) =>
      finding.case.args.force === false &&
      String(finding.case.args.dest).endsWith('/') &&
      outcome(finding, isChecked(finding) ? /^changed ok$|^ok changed$/ : /^ok changed$/, (one) =>
        everyPath(one, (_path, theirs) => theirs === undefined),
      ),
  },
  {
    reason: 'content does not go into a linked folder under a temporary name',
    modules: 'copy',
    aspects: 'status|host',
    when: (finding) =>
      weFailed(finding, /content with a dir/) && hasSetup(finding, /ln -s t\.real/) && outcome(finding, /^changed/),
  },
  {
    reason: 'Ansible assembles into a file called src in a folder',
    modules: 'assemble',
    aspects: 'status|host',
    when: (finding) =>
      String(finding.answers.ansible.result.dest).endsWith('/src') &&
      weFailed(finding, /is a directory$/) &&
      outcome(finding, /failed$/),
  },
  {
    reason: 'a hard link is made to what its source leads to, and gets the attributes itself',
    modules: 'file',
    aspects: 'status|host|[ug]id|owner|group|mode',
    when: (finding) =>
      finding.case.args.state === 'hard' && finding.case.args.follow !== false && hasSetup(finding, /ln -s \w\.real/),
  },
  {
    reason: 'a file is no folder, even with a final slash',
    modules: 'file',
    aspects: 'status',
    when: (finding) => finding.case.args.state === 'directory' && weFailed(finding, /t\/': File exists$/),
  },
  {
    reason: 'a last line without a line break gets none unless something changes',
    modules: 'lineinfile|blockinfile|ini_file',
    aspects: 'status|host|size|diff(\\[\\])?\\.after',
    when: (finding) =>
      lacksFinalBreak(finding) &&
      (finding.aspect === 'status' || finding.aspect === 'host'
        ? outcome(finding, /^changed (ok|changed)$|^ok ok$/, (one) =>
            textsAlikeAfter(one, (text) => text.replaceAll('\n', '')),
          )
        : finding.aspect === 'size'
          ? Math.abs(Number(finding.ansible) - Number(finding.runner)) === 1
          : apartFrom(finding, /\\\\n/g)),
  },
  {
    reason: 'a marker on a last line without a line break counts',
    modules: 'blockinfile',
    aspects: 'status|host|diff\\[\\]\\.after',
    when: (finding) => hasSetup(finding, /(MANAGED BLOCK|\\076)' >t/) && !weFailed(finding) && !theyFailed(finding),
  },
  {
    reason: 'no folder or table is made in order to remove something',
    modules: 'ini_file|blockinfile|mount',
    aspects: 'host',
    when: (finding) =>
      /^(absent|unmounted)/.test(String(finding.case.args.state)) &&
      everyPath(finding, (_path, theirs, ours) => ours === undefined && textOf(theirs) === ''),
  },
  {
    reason: 'no bare option is added beside one with a value',
    modules: 'ini_file',
    aspects: 'status|host',
    when: (finding) =>
      finding.case.args.allow_no_value &&
      finding.answers.ansible.result.msg === 'option added' &&
      outcome(finding, /^changed ok$/),
  },
  {
    reason: 'no section is made up for the part before the first',
    modules: 'ini_file',
    aspects: 'status|host',
    when: (finding) => weFailed(finding, /^the part before the first/) && outcome(finding, /^changed/),
  },
  {
    reason: 'check mode tells of attributes too',
    modules: 'ini_file',
    aspects: 'status',
    when: (finding) =>
      isChecked(finding) &&
      ['owner', 'group', 'mode'].some((name) => name in finding.case.args) &&
      finding.ansible === 'ok "OK"' &&
      finding.runner === 'changed "OK"',
  },
  {
    reason: 'check mode predicts the change of a locale',
    modules: 'locale_gen',
    aspects: 'status',
    when: (finding) => isChecked(finding) && outcome(finding, /^ok changed$/),
  },
  {
    reason: 'other lines keep their bytes',
    modules: 'sysctl|yum_repository',
    aspects: 'host|diff\\.(before|after)',
    when: (finding) =>
      finding.aspect === 'host'
        ? textsAlikeAfter(finding, distinctLines)
        : alikeAfter(finding, (text) => distinctLines(text.replaceAll(/\\+n/g, '\n').replaceAll(/\\+t|[\\"]/g, ''))),
  },
  {
    reason: 'lines about other keys keep their bytes, and another name of the file its owner and mode',
    modules: 'authorized_key',
    aspects: 'host',
    when: (finding) =>
      everyPath(finding, (path, theirs, ours) =>
        path.endsWith('.twin')
          ? textOf(theirs) === textOf(ours)
          : attributesOf(theirs) === attributesOf(ours) &&
            distinctLines(textOf(theirs)) === distinctLines(textOf(ours)),
      ),
  },
  {
    reason: 'a folder is no file of keys',
    modules: 'authorized_key',
    aspects: 'status|host',
    when: (finding) =>
      weFailed(finding, /is a directory/) &&
      hasSetup(finding, /mkdir (-\S+ )*(\d+ )?\S*authorized_keys/) &&
      outcome(finding, /failed$/),
  },
  {
    reason: "all of a host's keys of one type are replaced",
    modules: 'known_hosts',
    aspects: 'host|size|diff\\.after',
    when: (finding) =>
      hasSetup(finding, /(\bweb\b|\bdb\b).*\\012.*\1/) &&
      (finding.aspect !== 'host' ||
        textsAlikeAfter(finding, (text) =>
          text.replace(new RegExp(`^(\\S*,)?${String(finding.case.args.name)}[ ,].*\n`, 'gim'), ''),
        )),
  },
  {
    reason: 'Ansible reports a change for an authority that ssh-keygen does not remove',
    modules: 'known_hosts',
    aspects: 'status|host',
    when: (finding) =>
      hasSetup(finding, /cert\\055authority/) && !finding.case.args.key && outcome(finding, /^changed ok$/, sameTexts),
  },
  {
    reason: 'the line break after a value is dropped',
    modules: 'cron',
    aspects: 'status|host',
    when: (finding) =>
      finding.case.args.env &&
      String(finding.case.args.job).endsWith('\n') &&
      outcome(
        finding,
        /changed$/,
        (one) => theyFailed(one) || textsAlikeAfter(one, (text) => text.replaceAll('\n', '')),
      ),
  },
  {
    reason: 'noauto is not given twice',
    modules: 'mount',
    aspects: 'host|opts',
    when: (finding) => apartFrom(finding, /(?<=,noauto),noauto/g),
  },
  {
    reason: 'a virtual name needs a version that provides it',
    modules: 'apt',
    aspects: 'status',
    when: (finding) =>
      String(finding.case.args.name).endsWith('virtual') && hasSetup(finding, /_1\.deb/) && outcome(finding, /^ok/),
  },
  {
    reason: 'a source is enabled only once',
    modules: 'apt_repository',
    aspects: 'status|host',
    when: (finding) =>
      hasSetup(finding, /(deb file:\S+ stable main).*\1/) &&
      outcome(finding, /^changed (ok|changed)$/, (one) => apartFrom(one, /# (?=deb)/g)),
  },
  {
    reason: 'script expands its guards',
    modules: 'script',
    aspects: 'status|host',
    when: (finding) =>
      /[~$]/.test(JSON.stringify([finding.case.args.creates, finding.case.args.removes])) &&
      outcome(finding, /skipped/, onlyAt(/made$/)),
  },
  {
    reason: 'remove leaves what was not packed',
    modules: 'archive',
    aspects: 'host',
    when: (finding) =>
      finding.case.args.remove &&
      finding.case.args.exclusion_patterns &&
      everyPath(finding, (path, theirs) => theirs === undefined && './in/app/bin/run'.startsWith(path)),
  },
  {
    reason: 'a folder whose members are all excluded gets the attributes',
    modules: 'unarchive',
    aspects: 'host',
    when: (finding) => String(finding.case.args.exclude).endsWith('/*') && onlyAt(/^\.\/out\/app\/bin$/)(finding),
  },
];
