import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';

/** What is typed before Tab, and the words that it becomes. */
const CASES = {
  hist: 'history',
  'play --sy': 'play --syntax-check',
  'play sit': 'play site.yml',
  'play site.yml -i inv': 'play site.yml -i inventory',
  'play --output nd': 'play --output ndjson',
  'play --output=nd': 'play --output=ndjson',
  'vault rek': 'vault rekey',
  'vault rekey --new-vault-i': 'vault rekey --new-vault-id',
  'init mo': 'init module',
  'install --force-w': 'install --force-with-deps',
  'doc templ': 'doc template',
  'run all -m linein': 'run all -m lineinfile',
  'completion z': 'completion zsh',
};

// Types each line of its input into an interactive shell on a terminal, once that shell shows its prompt.
const TYPIST = `zmodload zsh/zpty
zpty shell "PS1='ready>' $1"
while IFS= read -r line; do zpty -r shell seen '*ready>*'; zpty -w shell "$line"; done
while zpty -r shell seen; do :; done`;

test.each([
  ['bash', 'bash --norc -i', '. ./_runner'],
  ['zsh', 'zsh -fi', 'autoload compinit; compinit -uD; . ./_runner'],
  ['zsh', 'zsh -fi', 'fpath+=$PWD; autoload compinit; compinit -uD'],
])('Tab completes in %s: %s, %s', async (shell, start, setup) => {
  const project = scratchProject({ 'site.yml': '' });
  project.write({ _runner: (await project.runner(['completion', shell])).succeeded().stdout });
  const lines = [
    setup,
    'runner() { echo "$*" >>typed; }',
    ...Object.keys(CASES).map((typed) => `runner ${typed}\t`),
    'exit',
    '',
  ];
  await project.run(['zsh', '-fc', TYPIST, 'typist', start], {
    input: lines.join('\n'),
    env: { TERM: 'dumb' },
    timeout: 120_000,
  });
  const completed = project.read('typed').trim().split('\n');
  expect(completed.map((line) => line.replace(/=$/, ''))).toEqual(Object.values(CASES));
});
