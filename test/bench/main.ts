import os from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { measureRow, measureSuite, type Settings } from './measure.ts';
import { ROWS, SUITE_ROWS } from './rows.ts';
import { PLAYBOOKS } from './suite.ts';
import { TOOLS } from './tools.ts';

function someOf<Name extends string>(known: readonly Name[]): (text: string) => Name[] {
  return (text) => {
    const names = text.split(',');
    const chosen = known.filter((name) => names.includes(name));
    if (chosen.length < names.length) throw new InvalidArgumentError(`The choices are ${known.join(', ')}.`);
    return chosen;
  };
}

function parsePositive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above zero.');
  return Number(text);
}

const rows = [...SUITE_ROWS, ...ROWS];
const command = new Command('npm run bench --')
  .description('Times runner beside its peers, interleaved, and checks that they leave the same result.')
  .addArgument(new Argument('[rows...]', 'all by default').choices(rows.map(({ name }) => name)))
  .option('--tools <names>', 'run only these, separated by commas', someOf(TOOLS), [...TOOLS])
  .option('--playbooks <names>', 'run only these of the suite, separated by commas', someOf(PLAYBOOKS), PLAYBOOKS)
  .option('--rounds <count>', 'timed runs of each tool; the median counts', parsePositive, 3)
  .option('--scale <factor>', 'multiplies the numbers of hosts and files', parsePositive, 1)
  .parse();

const settings = command.opts<Settings>();
const memory = Math.round(os.totalmem() / 2 ** 30);
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${memory} GiB, Node ${process.version}`);
if (settings.scale !== 1) console.log('The targets are set for a scale of 1.');

process.umask(0o022);
for (const row of rows.filter(({ name }) => command.args.length === 0 || command.args.includes(name))) {
  try {
    await ('work' in row ? measureRow(row, settings) : measureSuite(row, settings));
  } catch (error) {
    console.error(`  FAILED  ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
