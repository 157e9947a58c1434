// The file of Ansible's `junit` callback, whose names and rules differ from those of `--junit`.
import { basename, join, parse, relative } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { attributes, escapeXml } from '../formats/junit.ts';
import { printedFields } from '../plain/parts.ts';
import { printJson } from '../print-json.ts';
import { isFailure, type HostResult, type Listener, type SafeEvent, type Task } from '../safe/events.ts';
import { harmless } from '../terminal/harmless.ts';
import { writeReport } from '../write-report.ts';
import { pathOf } from './feed.ts';
import { gathersFacts } from './fields.ts';

type Verdict = 'passed' | 'failure' | 'error' | 'skipped';

export class JunitCallback implements Listener {
  private playbook = '';
  private play = '';
  private readonly cases: { readonly verdict: Verdict; readonly seconds: number; readonly xml: string }[] = [];

  constructor(private readonly settings: Settings) {}

  handle(event: SafeEvent): void {
    if (event.type === 'run-start') this.playbook = parse(event.playbooks[0] ?? '__adhoc_playbook__').name;
    else if (event.type === 'play-start') this.play = event.play.name;
    else if (event.type === 'host-result' && !event.silent) this.add(event);
  }

  close(): void {
    const count = (wanted: Verdict): number => this.cases.filter(({ verdict }) => verdict === wanted).length;
    const time = this.cases.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3);
    const totals = { disabled: 0, errors: count('error'), failures: count('failure'), tests: this.cases.length, time };
    const suite = attributes({ ...totals, name: this.playbook, skipped: count('skipped') });
    const body = `\t<testsuite${suite}>\n${this.cases.map(({ xml }) => xml).join('')}\t</testsuite>\n`;
    writeReport(
      join(this.settings.get('JUNIT_OUTPUT_DIR'), `${this.playbook}-${Date.now() / 1000}.xml`),
      `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes(totals)}>\n${body}</testsuites>\n`,
    );
  }

  private add(event: HostResult): void {
    const { settings } = this;
    const { task, host } = event;
    const title = this.titleOf(task);
    const verdict = this.verdictOf(event, title);
    if (gathersFacts(task.action) && !settings.get('JUNIT_INCLUDE_SETUP_TASKS')) return;
    if (!title.startsWith(settings.get('JUNIT_TEST_CASE_PREFIX')) && (verdict === 'passed' || verdict === 'skipped'))
      return;
    const result = event.result();
    const dump = escapeXml(printJson(printedFields(event, 0), true));
    const message = harmless(toText(result.get('msg') ?? `rc=${toText(result.get('rc') ?? 0n)}`));
    const detail =
      verdict === 'passed'
        ? `<system-out>${dump}</system-out>`
        : verdict === 'skipped'
          ? `<skipped>${escapeXml(harmless(toText(result.get('skip_reason') ?? 'skipped')))}</skipped>`
          : `<${verdict}${attributes({ message, type: verdict })}>${dump}</${verdict}>`;
    const seconds = event.milliseconds / 1000;
    const head = attributes({
      classname: this.classOf(task),
      name: `[${host}] ${this.play}: ${title}`,
      time: seconds.toFixed(3),
    });
    this.cases.push({ verdict, seconds, xml: `\t\t<testcase${head}>\n\t\t\t${detail}\n\t\t</testcase>\n` });
  }

  private verdictOf({ status, ignored }: HostResult, title: string): Verdict {
    if (status === 'skipped' || status === 'unknown') return 'skipped';
    if (status === 'unreachable' && !ignored) return 'error';
    const fails = isFailure(status)
      ? !ignored || this.settings.get('JUNIT_FAIL_ON_IGNORE')
      : status === 'changed' && this.settings.get('JUNIT_FAIL_ON_CHANGE');
    if (fails && title.includes('EXPECTED FAILURE')) return 'passed';
    return fails === title.includes('TOGGLE RESULT') ? 'passed' : 'failure';
  }

  private titleOf(task: Task): string {
    const args = this.settings.get('JUNIT_HIDE_TASK_ARGUMENTS') ? undefined : task.definition().keywords.get('args');
    const pairs = args instanceof Dict ? args.entries().map((pair) => pair.map(toText).join('=')) : [];
    return `${task.name.trim()} ${harmless(pairs.join(', '))}`.trim();
  }

  private classOf(task: Task): string {
    const base = this.settings.get('JUNIT_TASK_RELATIVE_PATH');
    const outside = this.settings.get('JUNIT_REPLACE_OUT_OF_TREE_PATH');
    let path = base && task.place ? relative(base, pathOf(task)) : pathOf(task);
    if (outside !== undefined && path.startsWith('../')) path = outside + basename(path);
    return this.settings.get('JUNIT_TASK_CLASS') ? path.replace(/\.yml:\d+$/, '') : path;
  }
}
