import os from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { measureRow, measureSuite, type Settings } from './measure.ts';
import { ROWS, SUITE_ROWS } from './rows.ts';
import { OWN_SUITE, playbooksIn } from './suite.ts';
import { sweep, SWEEPS } from './sweep.ts';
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

const rows = new Map<string, (settings: Settings) => Promise<void>>([
  ...SUITE_ROWS.map((row) => [row.name, (settings: Settings) => measureSuite(row, settings)] as const),
  ...ROWS.map((row) => [row.name, (settings: Settings) => measureRow(row, settings)] as const),
  ...SWEEPS.map((name) => [name, (settings: Settings) => sweep(name, settings)] as const),
]);
const names = [...rows.keys()];
const command = new Command('npm run bench --')
  .description('Times runner beside its peers, interleaved, and checks that they leave the same result.')
  .addArgument(new Argument('[rows...]', 'all by default').choices(names))
  .option('--tools <names>', 'run only these, separated by commas', someOf(TOOLS), [...TOOLS])
  .option('--suite <folder>', 'the playbooks and roles of the roles rows', OWN_SUITE)
  .option('--playbooks <names>', 'run only these of the suite, separated by commas', (text) => text.split(','))
  .option('--rounds <count>', 'timed runs of each tool; the median counts', parsePositive, 3)
  .option('--scale <factor>', 'multiplies the numbers of hosts and files', parsePositive, 1)
  .parse();

const options = command.opts<Omit<Settings, 'playbooks'> & { playbooks?: string[] }>();
const playbooks = playbooksIn(options.suite);
if (options.playbooks?.some((name) => !playbooks.includes(name)))
  command.error(`error: the suite's playbooks are ${playbooks.join(', ')}`);
const settings = { playbooks, ...options };
const memory = Math.round(os.totalmem() / 2 ** 30);
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${memory} GiB, Node ${process.version}`);
if (settings.scale !== 1) console.log('The targets are set for a scale of 1.');

process.umask(0o022);
for (const name of command.args.length > 0 ? command.args : names) {
  const start = performance.now();
  try {
    await rows.get(name)!(settings);
  } catch (error) {
    console.error(`  FAILED  ${(error as Error).message}`);
    process.exitCode = 1;
  }
  console.log(`  The row took ${Math.round((performance.now() - start) / 1000)} s.`);
}
