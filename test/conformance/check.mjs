#!/usr/bin/env node
// Checks any playbook runner against conformance cases, or records its answers in them.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { createJiti } from 'jiti';
import pLimit from 'p-limit';
import { split } from 'shlex';

const USAGE = `usage: check.mjs [--tool 'COMMAND'] [--record] FILE_OR_FOLDER...
The tool is this checkout's built "runner play" unless given. --record needs one: ansible-playbook.`;

const jiti = createJiti(import.meta.url);
const cases = await jiti.import('./cases.ts');
const { RUNNER } = await jiti.import('../support/process.ts');

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { tool: { type: 'string' }, record: { type: 'boolean' } },
});
const tool = options.tool ? split(options.tool) : [...RUNNER, 'play'];

async function checkPlaybook(file) {
  const answer = await cases.runPlaybookCase(tool, file);
  if (options.record) cases.recordPlaybookCase(file, answer);
  return [{ name: file, ...answer }];
}

async function checkTemplates(file) {
  const templates = cases.readTemplateCases(file);
  const answers = await cases.runTemplateCases(tool, templates);
  if (options.record) cases.recordTemplateCases(file, templates, answers);
  return templates.map((one, at) => ({
    ...answers[at],
    name: `${file} ${one.id} ${JSON.stringify(one.value ?? one.file)}`,
  }));
}

function describeFailure({ name, expected = '(never recorded)', actual = '(no result)', stderr }) {
  const [want, got] = [expected.split('\n'), actual.split('\n')];
  const line = want.findIndex((text, at) => text !== got[at]);
  return `FAIL ${name}\n    want ${want.at(line)}\n    got  ${got.at(line)}\n    ${stderr.trim().split('\n')[0]}`.trimEnd();
}

const files = positionals.flatMap((place) => cases.findCases(place));
if (files.length === 0 || (options.record && !options.tool)) {
  console.error(USAGE);
  process.exit(2);
}
process.umask(0o022);
const check = (file) => (file.endsWith('.jsonl') ? checkTemplates(file) : checkPlaybook(file));
const answers = (await pLimit(availableParallelism()).map(files, check)).flat();
if (options.record) {
  console.log(`${answers.length} recorded`);
} else {
  const failed = answers.filter(({ expected, actual }) => actual === undefined || actual !== expected);
  for (const answer of failed) console.log(describeFailure(answer));
  console.log(`${answers.length - failed.length} passed, ${failed.length} failed`);
  process.exitCode = failed.length > 0 ? 1 : 0;
}
