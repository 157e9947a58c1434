import { Command } from 'commander';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { declarations } from '../../../src/cli/declarations.ts';
import { PROJECT_FILES } from '../../../src/scaffold/project.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const commandsUnder = (parent: Command): Command[] => [parent, ...parent.commands.flatMap(commandsUnder)];

function declared(): Command {
  const program = new Command('runner').enablePositionalOptions().exitOverride();
  program.configureOutput({ writeErr: () => {} });
  for (const declare of declarations) declare(program);
  return program;
}

/** The operands and flags that a command would be given. */
function parsed(line: string) {
  const program = declared();
  let given: object | undefined;
  for (const command of commandsUnder(program).slice(1))
    command.action(() => void (given = { operands: command.args, ...command.opts() }));
  program.parse(split(line), { from: 'user' });
  return given;
}

test.each([
  [
    'play a.yml --lim c --extra a=1 --tag=x --syntax',
    { limit: 'c', extraVars: ['a=1'], tags: ['x'], syntaxCheck: true },
  ],
  ['play --inv i --vault-pass p --ask-vault a.yml', { inventory: ['i'], vaultPasswordFile: ['p'], askVaultPass: true }],
  ['play a.yml --become --connection local', { become: true, connection: 'local' }],
  ['play a.yml --start-at --lim -- --tag', { startAtTask: '--lim', operands: ['a.yml', '--tag'] }],
  ['run all --ar --che --ta 5', { args: '--che', taskTimeout: 5 }],
])("Ansible's flags may be abbreviated: %s", (line, expected) => {
  expect(parsed(line)).toMatchObject(expected);
});

test.each(['--list', '--list-ta', '--res', '--outp plain'])('%s is ambiguous or ours, and so is refused', (flag) => {
  expect(() => parsed(`play a.yml ${flag}`)).toThrow(/unknown option/);
});

/** What follows `runner` in each example of each --help. */
function helpExamples(): string[] {
  let help = '';
  for (const command of commandsUnder(declared()))
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const lines = help.split('\n').filter((line) => line.startsWith('  '));
  return lines.flatMap((line) => line.match(/(?<=[ (]runner ).*?(?= &&| > |\)"|$)/g) ?? []);
}

test('every example in a --help is accepted', () => {
  expect(helpExamples().length).toBeGreaterThan(35);
  for (const line of helpExamples()) expect(parsed(line), line).toBeDefined();
});

test.concurrent('the examples that need only a project work in that of "runner init"', async () => {
  const project = scratchProject({ ...PROJECT_FILES });
  const lines = helpExamples().filter((line) => /^(play|run|explain|inventory) /.test(line));
  expect(lines.length).toBeGreaterThan(10);
  const site = project.read('site.yml');
  for (const line of new Set(lines)) {
    if (line.includes('--resume')) {
      // There must be a run that has failed, and then been mended.
      project.write({ 'site.yml': `${site}\n- { hosts: all, gather_facts: false, tasks: [{ fail: }] }\n` });
      expect((await project.runner(split(line.replace('--resume', '')))).status).toBe(2);
      project.write({ 'site.yml': site });
    }
    (await project.runner(split(line))).succeeded();
  }
});

test.concurrent.each([
  ['site.yml -i inventory', 2, 'Try: runner play site.yml'],
  ['run all ping', 2, 'Try: runner run all -i inventory -m ping'],
  ['install acme.web', 2, 'Try: runner install --role'],
  ['play site.yml --dry-run', 2, 'Try: runner plan'],
  ['plan site.yml --output a.plan', 2, '--out release.plan'],
  ['play site.yaml -i inventory', 1, 'Did you mean "site.yml"?'],
  ['play . -i inventory', 1, '. is a folder, and not a playbook'],
  ['paly site.yml', 2, 'Did you mean "play"?'],
  ['run all -i inventory', 5, 'the module command needs a command to run'],
  ['play site.yml -i inventory --limit webs', 1, 'Did you mean "web"?'],
])('"runner %s" says what was meant', async (line, status, advice) => {
  const project = scratchProject({ inventory: '[web]\na ansible_connection=local\n', 'site.yml': playbook('- ping:') });
  expect(await project.runner(split(line))).toMatchObject({ status, stderr: expect.stringContaining(advice) });
});

test.concurrent('a one-off command that fails says so once', async () => {
  const run = await scratchProject().runner(['run', 'all', '-i', 'inventory', '-m', 'shell', '-a', 'echo no; false']);
  expect(run).toMatchObject({
    status: 2,
    stderr: '',
    stdout: expect.stringMatching(/^a \| FAILED \| rc=1 >>\nno\n\w.*\n$/),
  });
});

test.concurrent('a resume names its run, what it replays, and later runs that changed hosts', async () => {
  const project = scratchProject({ 'site.yml': playbook('- { command: "true", loop: [1] }\n- command: cat needed') });
  await project.play();
  const [, id] = (await project.runner(['history'])).stdout.split('\n').map((line) => line.split(' ')[0]);
  const first = await project.play(['--resume']);
  expect(first.stdout).toMatch(new RegExp(`^Resuming run ${id}, which started .+ ago\n`));
  expect(first.stdout.match(/^\.\.\.replayed for a$/gm)).toHaveLength(1);
  expect(first.stderr).not.toContain('resume-overtaken');
  await project.runner(['run', 'all', '-i', 'inventory', '-a', 'touch needed']);
  expect((await project.play(['--resume'])).succeeded().stderr).toContain('warning[resume-overtaken]: 1 later run ');
  expect((await project.runner(['report'])).stderr).toContain('\n  runner play site.yml -i inventory --resume\n');
});

test.concurrent('the password file "-" is standard input', async () => {
  const project = scratchProject({ 'site.yml': playbook('- debug: { msg: "it is open sesame." }') });
  const run = await project.play(['--become-password-file', '-'], { input: 'open sesame\r\n' });
  expect(run.succeeded().stdout).toContain('it is ********.');
});
