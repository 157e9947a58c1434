import os from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { measureRow, type Settings } from './measure.ts';
import { ROWS } from './rows.ts';
import { TOOLS, type Tool } from './tools.ts';

function parseTools(text: string): Tool[] {
  const names = text.split(',');
  const tools = TOOLS.filter((tool) => names.includes(tool));
  if (tools.length < names.length) throw new InvalidArgumentError(`The tools are ${TOOLS.join(', ')}.`);
  return tools;
}

function parsePositive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above zero.');
  return Number(text);
}

const command = new Command('npm run bench --')
  .description('Times runner beside its peers, interleaved, and checks that they leave the same result.')
  .addArgument(new Argument('[rows...]', 'all by default').choices(ROWS.map(({ name }) => name)))
  .option('--tools <names>', 'run only these, separated by commas', parseTools, [...TOOLS])
  .option('--rounds <count>', 'timed runs of each tool; the median counts', parsePositive, 3)
  .option('--scale <factor>', 'multiplies the numbers of hosts and files', parsePositive, 1)
  .parse();

const settings = command.opts<Settings>();
const memory = Math.round(os.totalmem() / 2 ** 30);
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${memory} GiB, Node ${process.version}`);
if (settings.scale !== 1) console.log('The targets are set for a scale of 1.');

process.umask(0o022);
for (const row of ROWS.filter(({ name }) => command.args.length === 0 || command.args.includes(name))) {
  try {
    await measureRow(row, settings);
  } catch (error) {
    console.error(`  FAILED  ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
