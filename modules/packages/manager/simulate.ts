// Asking a package manager what a command would do.
import type { Reader } from 'playbook-runner';
import { plannedSimulation } from '../planned/simulation.ts';
import { parseSimulation, simulateApt } from './apt-get.ts';
import type { Command, Simulation } from './command.ts';
import { askDnf, parseTransaction } from './dnf-command.ts';
import type { Survey } from './survey.ts';

export async function simulate(host: Reader, command: Command, survey: Survey): Promise<Simulation> {
  const simulation = await ask(host, command, survey);
  return host.forecast ? plannedSimulation(simulation, command, survey, host.forecast) : simulation;
}

async function ask(host: Reader, { program, words }: Command, survey: Survey): Promise<Simulation> {
  const output = await (program === 'dnf' ? askDnf(host, ['--assumeno', ...words]) : simulateApt(host, words));
  const { rc, stdout, stderr } = output;
  if (program !== 'dnf') {
    const deltas = parseSimulation(stdout);
    return { ...output, deltas, isNeedless: rc === 0 && deltas.length === 0 };
  }
  // Declining a transaction makes dnf exit with 1.
  if (/^Transaction Summary/m.test(stdout))
    return { ...output, rc: 0, deltas: parseTransaction(stdout, survey), isNeedless: false };
  // It also declines to import a repository's key, and may then go on without that repository.
  return {
    ...output,
    deltas: [],
    isNeedless: rc === 0 && !/Importing .*key|Ignoring repositories/i.test(stdout + stderr),
  };
}
