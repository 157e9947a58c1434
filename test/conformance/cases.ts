// Reads, runs and records conformance cases. They have two formats:
// - playbooks/**/*.txtar: a line saying what the case shows, optional `args:` and `env:` lines, then files as
//   `-- path --` sections. `-- expected --` holds each host's results in order, what `debug` and `assert` printed, the
//   recap, the files left under work/ and the exit code. The wording of errors is not compared.
// - templates/*.jsonl: a case a line, with `vars` (YAML text) and either `value` (a string as in a playbook) or `file`
//   (the text of a .j2 file). `expect` is the result passed through `to_json`, or `error` for any failure.
import fs from 'node:fs';
import path from 'node:path';
import { ProjectFolder, type Files } from '../support/folder.ts';
import type { ResultLine } from '../support/output.ts';
import type { Run } from '../support/run.ts';
import { describeTree } from '../support/tree.ts';

/** What a tool made of a case, beside what Ansible did. */
export interface Answer {
  expected: string | undefined;
  actual: string | undefined;
  stderr: string;
}

export interface TemplateCase {
  id: string;
  vars?: string;
  value?: string;
  file?: string;
  expect?: string;
}

const EXPECTED = '-- expected --\n';

/** The case files at or below `place`. */
export function findCases(place: string): string[] {
  if (!fs.statSync(place).isDirectory()) return /\.(txtar|jsonl)$/.test(place) ? [place] : [];
  return fs
    .readdirSync(place)
    .toSorted()
    .flatMap((entry) => findCases(path.join(place, entry)));
}

/** `tool` is the command that takes a playbook, such as `['ansible-playbook']`. */
export async function runPlaybookCase(tool: readonly string[], file: string): Promise<Answer> {
  const [header = '', ...parts] = fs.readFileSync(file, 'utf8').split(/^-- (.+) --\n/m);
  const { expected, ...files }: Record<string, string> = Object.fromEntries(
    parts.flatMap((name, at) => (at % 2 === 0 ? [[name, parts[at + 1] ?? '']] : [])),
  );
  const field = (name: string): string => new RegExp(`^${name}: (.*)$`, 'm').exec(header)?.[1] ?? '';
  const script = `${field('env')} "$@" site.yml -i inventory ${field('args')}`;
  return withRun(files, ['sh', '-c', script, 'sh', ...tool], (run, project) => ({
    expected,
    actual: describeRun(run, project).replaceAll(project.dir, '$CASE'),
    stderr: run.stderr,
  }));
}

export function recordPlaybookCase(file: string, { actual }: Answer): void {
  fs.writeFileSync(file, `${fs.readFileSync(file, 'utf8').split(EXPECTED)[0]}${EXPECTED}${actual}`);
}

export function readTemplateCases(file: string): TemplateCase[] {
  const lines = fs.readFileSync(file, 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line) as TemplateCase);
}

/** Runs all the cases as the tasks of one playbook. */
export function runTemplateCases(tool: readonly string[], cases: TemplateCase[]): Promise<Answer[]> {
  const files: Files = { 'site.yml': `- hosts: a\n  gather_facts: false\n  tasks:\n${cases.map(asTask).join('')}` };
  for (const [at, { file }] of cases.entries()) if (file !== undefined) files[`templates/${at}.j2`] = file;
  return withRun(files, [...tool, 'site.yml', '-i', 'inventory'], ({ plays, stderr }, project) =>
    cases.map((one, at) => {
      const line = plays[0]?.lines.find(({ task }) => task === String(at));
      const message = line?.result?.msg;
      const printed = typeof message === 'string' ? message.slice(1).replaceAll(project.dir, '$CASE') : undefined;
      return { expected: one.expect, actual: line?.status === 'failed' ? 'error' : printed, stderr };
    }),
  );
}

export function recordTemplateCases(file: string, cases: TemplateCase[], answers: Answer[]): void {
  const lost = answers.find(({ actual }) => actual === undefined);
  if (lost) throw new Error(`${file}: not every case ran\n${lost.stderr}`);
  fs.writeFileSync(
    file,
    cases.map((one, at) => `${JSON.stringify({ ...one, expect: answers[at]?.actual })}\n`).join(''),
  );
}

function asTask({ vars = '', value }: TemplateCase, at: number): string {
  const lines = [
    `- name: "${at}"`,
    '  ignore_errors: true',
    '  debug:',
    '    msg: "={{ case_value | to_json }}"',
    '  vars:',
    ...vars
      .trimEnd()
      .split('\n')
      .map((line) => `    ${line}`),
    `    case_value: ${JSON.stringify(value ?? `{{ lookup('template', '${at}.j2') }}`)}`,
  ];
  return lines.map((line) => `    ${line}\n`).join('');
}

async function withRun<T>(files: Files, command: string[], read: (run: Run, project: ProjectFolder) => T): Promise<T> {
  const project = new ProjectFolder({ 'work/': '', ...files });
  try {
    return read(await project.run(command, { env: { NO_COLOR: '1', RUNNER_SHOW_SECRETS: '1' } }), project);
  } finally {
    await project.remove();
  }
}

function describeRun({ plays, recap, status }: Run, project: ProjectFolder): string {
  const trace = plays.flatMap(({ name, lines }) => [
    `play ${name}`,
    ...lines.toSorted((one, other) => one.host.localeCompare(other.host)).map(describeLine),
  ]);
  const counts = Object.entries(recap).map(([host, byName]) =>
    ['recap', host, ...Object.entries(byName).map(([name, count]) => `${name}=${count}`)].join(' '),
  );
  const files = project.exists('work') ? describeTree(project.dir, 'work') : [];
  return [...trace, ...counts, ...files, `exit ${status}\n`].join('\n');
}

function describeLine({ host, task, handler, status, item, result, indented }: ResultLine): string {
  // The wording of failures is not compared.
  const printed = indented && (status === 'ok' || status === 'changed') && JSON.stringify(sortKeys(result));
  return [`  ${host}`, handler ? `handler ${task}` : task, status, item, printed].filter(Boolean).join(' | ');
}

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (value === null || typeof value !== 'object') return value;
  const entries = Object.entries(value).toSorted(([one], [other]) => (one < other ? -1 : 1));
  return Object.fromEntries(entries.map(([key, member]) => [key, sortKeys(member)]));
}
