import { arg, Data, fnmatch, type ArgsOf, type Outcome, type Reader, type Task } from 'playbook-runner';
import { chosenPython } from '../shared/interpreters.ts';
import type { Facts, Request } from './collector.ts';
import { plannedFacts } from './planned.ts';
import { chooseCollectors } from './subsets.ts';
import { probeHost } from './probe.ts';

export const gatherArgs = {
  gather_subset: arg.list(arg.string(), {
    default: ['all'],
    doc: 'Which facts to gather besides the minimum: all, hardware, network, virtual or the name of a fact. A leading ! leaves a subset out, !min the minimum.',
  }),
  gather_timeout: arg.int({ default: 10, doc: 'Seconds to wait for the size of a network file system.' }),
  filter: arg.list(arg.string(), { default: [], doc: 'Keep only the facts that match one of these shell patterns.' }),
  fact_path: arg.path({
    default: '/etc/ansible/facts.d',
    doc: 'A folder on the host whose *.fact files, in JSON or INI or as programs that print either, become ansible_local.',
  }),
};

const UNPREFIXED = new Set(['gather_subset', 'module_setup', 'discovered_interpreter_python']);

export async function gather(args: ArgsOf<typeof gatherArgs>, host: Reader, task: Task): Promise<Outcome> {
  const subsets = args.gather_subset.length > 0 ? args.gather_subset : ['all'];
  const warn = (message: string): void => task.warn(message);
  const collectors = chooseCollectors(subsets, warn);
  const request: Request = {
    account: await host.account(),
    factPath: args.fact_path,
    timeout: args.gather_timeout,
    python: await chosenPython(task),
    warn,
  };
  const probed = await probeHost(
    host,
    collectors.map((collector) => collector.probe(request)),
  );
  const found: Facts = { gather_subset: subsets, module_setup: true };
  for (const collector of collectors) Object.assign(found, collector.facts(probed, request, found));
  if (host.forecast) Object.assign(found, await plannedFacts(host, host.forecast, found, request));

  const facts: Record<string, Data> = {};
  for (const [name, value] of Object.entries(found)) {
    const key = UNPREFIXED.has(name) ? name : `ansible_${name.replaceAll('-', '_')}`;
    if (value !== undefined && isWanted(key, args.filter)) facts[key] = Data.of(value);
  }
  return { result: { changed: false }, effects: [{ type: 'facts', facts }] };
}

function isWanted(key: string, patterns: readonly string[]): boolean {
  const matches = (pattern: string): boolean => !pattern || fnmatch(key, pattern) || fnmatch(key, `ansible_${pattern}`);
  return patterns.length === 0 || patterns.some(matches);
}
