// Runs a batch of cases with one tool on a fresh host, and collects what each registered and left.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ProjectFolder } from '../support/folder.ts';
import { RUNNER } from '../support/process.ts';
import { giveLabKeys } from '../system/support/host.ts';
import { ansibleTool, inCache, mitogenSettings } from '../system/support/tools.ts';
import type { Case, Family } from './case.ts';
import { AN_HOUR, casesFolder, startMachine } from './machine.ts';

export type Tool = 'runner' | 'ansible' | 'mitogen';

export interface Batch {
  readonly family: Family;
  readonly cases: readonly Case[];
  readonly isLocal: boolean;
}

export interface Answer {
  readonly result: Record<string, unknown>;
  /** A description of each path in the case's folder. */
  readonly files: Record<string, string>;
  readonly observed: string;
}

/** The time of every file of a starting state, so that a needless write shows. */
const STARTING_TIME = 1_577_836_800;

/** Ansible's answers are kept, since it takes most of the time and does not change with runner. */
export async function keptAnswers(tool: Tool, batch: Batch): Promise<Answer[]> {
  const question = JSON.stringify([tool, batch, fs.readdirSync(inCache('conda/ansible/conda-meta'))]);
  const file = inCache('differential', `${createHash('sha256').update(question).digest('hex')}.json`);
  if (fs.existsSync(file)) return JSON.parse(fs.readFileSync(file, 'utf8')) as Answer[];
  const answers = await answersOf(tool, batch);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(answers));
  return answers;
}

export async function answersOf(tool: Tool, batch: Batch): Promise<Answer[]> {
  const { family, cases, isLocal } = batch;
  const host = await startMachine(family, isLocal);
  const project = new ProjectFolder({
    inventory: `a ${host.variables} ansible_python_interpreter=/usr/bin/python3\n`,
    'site.yml': JSON.stringify(playbookOf(cases)),
    ...Object.fromEntries(cases.flatMap(({ files = {} }) => Object.entries(files))),
  });
  try {
    giveLabKeys(project.home);
    await host.bash(setupCode(batch));
    (await project.run([...commandOf(tool), 'site.yml', '-i', 'inventory'], { timeout: AN_HOUR })).succeeded();
    const results = JSON.parse(project.read('results.json').replaceAll(project.dir, 'PROJECT')) as Answer['result'][];
    const observing = cases.map(
      ({ dir, observe }) => `${observe ? `(cd ${dir}; ${observe}) </dev/null;` : ''} printf '\\0'`,
    );
    const observed = (await host.bash(observing.join('\n'))).split('\0');
    return cases.map(({ id, dir }, index) => ({
      result: results[index]!,
      files: { ...survey(host.path(dir), '.'), ...survey(project.path(`fetched/${id}`), 'fetched') },
      observed: observed[index]!,
    }));
  } finally {
    await Promise.all([host.stop(), project.remove()]);
  }
}

function commandOf(tool: Tool): string[] {
  if (tool === 'runner') return [...RUNNER, 'play'];
  const settings = ['ANSIBLE_PIPELINING=true', 'ANSIBLE_TIMEOUT=120', ...(tool === 'mitogen' ? mitogenSettings() : [])];
  return ['env', ...settings, ansibleTool('ansible-playbook')];
}

function playbookOf(cases: readonly Case[]): unknown {
  const tasks = cases.map(({ id, module, args, keywords }) => ({
    name: id,
    [module]: args,
    register: id,
    ignore_errors: true,
    ...keywords,
  }));
  const content = `{{ [${cases.map(({ id }) => id).join(', ')}] | to_json }}`;
  const save = { copy: { content, dest: '{{ playbook_dir }}/results.json' }, delegate_to: 'localhost' };
  return [{ hosts: 'all', gather_facts: false, tasks: [...tasks, save] }];
}

function setupCode({ family: { before = '', after = '' }, cases, isLocal }: Batch): string {
  const own = cases.map(({ dir, setup }) => `(cd ${dir} || exit\n${setup ?? ''}\n) </dev/null`);
  const age = `find ${casesFolder(isLocal)} -newermt 2020-01-01 -exec touch -h -d @${STARTING_TIME} {} +`;
  return [
    `mkdir -p ${cases.map(({ dir }) => dir).join(' ')}; cd ${casesFolder(isLocal)} || exit`,
    before,
    ...own,
    after,
    age,
  ].join('\n');
}

function survey(file: string, name: string): Record<string, string> {
  const stat = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stat) return {};
  const owned = `${(stat.mode & 0o7777).toString(8)} ${stat.uid}:${stat.gid}`;
  if (stat.isSymbolicLink()) return { [name]: `link ${stat.uid}:${stat.gid} to ${fs.readlinkSync(file)}` };
  if (stat.isDirectory()) {
    const held = fs.readdirSync(file).map((entry) => survey(path.join(file, entry), `${name}/${entry}`));
    return Object.assign({ [name]: `folder ${owned}` }, ...held) as Record<string, string>;
  }
  const age =
    name.startsWith('fetched') || Date.now() - stat.mtimeMs < AN_HOUR ? 'new' : stat.mtime.toISOString().slice(0, 10);
  return { [name]: `file ${owned} ${stat.nlink} ${age} ${JSON.stringify(fs.readFileSync(file, 'latin1'))}` };
}
