import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { CONTROLLER_ADDRESS } from '../system/support/host.ts';
import { answersOf, keptAnswers } from './answers.ts';
import { makeCase } from './case.ts';
import { compare } from './compare.ts';
import { FAMILIES } from './families.ts';
import { knownReason } from './known/index.ts';
import type { Finding } from './known/rule.ts';
import { casesFolder } from './machine.ts';
import { answer, NETWORK, WEB_PORT } from './modules/network.ts';

const CHANGED_BY_MITOGEN = ['fetch', 'script'];

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 9999.');
  return Number(text);
}

const command = new Command('npm run test:differential --')
  .description('Runs generated tasks with runner and with Ansible, and compares the results and the hosts.')
  .addArgument(
    new Argument('[modules...]', 'all by default').choices(FAMILIES.flatMap(({ modules }) => Object.keys(modules))),
  )
  .option('--cases <count>', 'for each module', parseCount, 20)
  .option('--first <seed>', 'the seed of the first case', parseCount, 1)
  .option('--mitogen', 'run Ansible with Mitogen, which is quicker')
  .option('--local', 'use this machine in place of a lab host, for the modules whose cases stay in their folders')
  .option('--out <file>', 'append every case, with both answers and the differences, as lines of JSON')
  .parse();
const options = command.opts<{ cases: number; first: number; mitogen?: true; local?: true; out?: string }>();

const isLocal = options.local ?? false;

process.umask(0o022);

const totals = { same: 0, known: 0, unexplained: 0 };
for (const family of FAMILIES) {
  const made = Object.entries(family.modules)
    .filter(([module]) => command.args.length === 0 || command.args.includes(module))
    .filter(([module]) => !(options.mitogen && CHANGED_BY_MITOGEN.includes(module)))
    .flatMap(([module, generate]) =>
      Array.from({ length: options.cases }, (_, at) =>
        makeCase(module, generate, options.first + at, casesFolder(isLocal)),
      ),
    );
  // Only a lab host has the user to become.
  const cases = made.filter(({ keywords }) => !(isLocal && keywords.become));
  if (cases.length === 0 || (isLocal && !family.isContained)) continue;
  if (family === NETWORK) await once(createServer(answer).listen(WEB_PORT, CONTROLLER_ADDRESS).unref(), 'listening');
  const theirs = await keptAnswers(options.mitogen ? 'mitogen' : 'ansible', { family, cases, isLocal });
  const ours = await answersOf('runner', { family, cases, isLocal });
  for (const [index, one] of cases.entries()) {
    const answers = { ansible: theirs[index]!, runner: ours[index]! };
    const findings = compare(one, answers.ansible, answers.runner).map((found): Finding => ({
      ...found,
      case: one,
      answers,
    }));
    const unexplained = findings.filter((finding) => knownReason(finding) === undefined);
    totals[unexplained.length > 0 ? 'unexplained' : findings.length > 0 ? 'known' : 'same']++;
    if (options.out) fs.appendFileSync(options.out, `${JSON.stringify({ case: one, ...answers })}\n`);
    if (unexplained.length === 0) continue;
    console.log(
      `${one.module} ${one.seed}: ${JSON.stringify({ ...one.args, ...one.keywords })}\n  after: ${one.setup ?? ''}`,
    );
    for (const { aspect, ansible, runner } of unexplained) {
      console.log(`  ${aspect}\n    Ansible: ${JSON.stringify(ansible)}\n    runner:  ${JSON.stringify(runner)}`);
    }
  }
}
console.log(
  `${totals.same} cases alike, ${totals.known} with known differences only, ${totals.unexplained} with others`,
);
process.exitCode = totals.unexplained > 0 ? 1 : 0;
