import type { Draft, Family, Generator } from '../case.ts';
import type { Random } from '../random.ts';

const SETUP = "mkdir sub; : >a.done; : >'b[1]'; ln -s gone broken; ln -s sub link; echo 'echo plain' >noexec";
const GUARDS = ['a.done', '*.done', 'nosuch', 'b[1]', 'broken', 'sub/', '~', '$HOME'];

function guarded(random: Random, dir: string, args: Record<string, unknown>): Draft {
  const environments = [{ WORD: 'a b' }, { PATH: '/nowhere' }, { CDPATH: '/usr', IFS: ':' }, { LC_ALL: 'C', WORD: 1 }];
  const chdir = random.pick([dir, dir, dir, dir, `${dir}/link`, `${dir}/nosuch`]);
  return {
    setup: SETUP,
    args: { ...args, chdir, ...random.some({ creates: GUARDS, removes: GUARDS }, 0.2) },
    keywords: random.some({ environment: environments }, 0.4),
  };
}

const SHELL_CODE = [
  'echo "$WORD" >made; pwd',
  'printf "a\\r\\n\\n"; echo e >&2; exit 3',
  '/bin/cat',
  'kill -TERM $$',
  'echo $0 $#; umask',
  'printf "a\\fb\\vc\\n d \\n"',
  'nosuch',
];

function running(random: Random, draft: Draft): Draft {
  const options = random.some({ stdin: ['in', 'in\n', ''], stdin_add_newline: [false], strip_empty_ends: [false] });
  const background = random.chance(0.1) && { async: 60, poll: 1, check_mode: false };
  return { ...draft, args: { ...draft.args, ...options }, keywords: { ...draft.keywords, ...background } };
}

const command: Generator = (random, { dir }) => {
  const lines = [
    '/bin/echo $WORD ~ "a  b" * \\$HOME ${NONE}',
    'touch made',
    '/bin/cat',
    './noexec',
    'nosuch',
    '/bin/pwd',
  ];
  const program = random.pick([
    { cmd: random.pick(lines) },
    { argv: ['/bin/sh', '-c', random.pick(SHELL_CODE)] },
    { argv: ['/bin/echo', 1, '', '$WORD'] },
  ]);
  return running(random, guarded(random, dir, { ...program, ...random.some({ expand_argument_vars: [false] }) }));
};

const shell: Generator = (random, { dir }) => {
  const args = { cmd: random.pick(SHELL_CODE), ...random.some({ executable: ['/bin/bash', '/nosuch'] }) };
  return running(random, guarded(random, dir, args));
};

const script: Generator = (random, { id, dir }) => {
  const body = random.pick(['echo "$#:$1:$WORD" >made', 'pwd >made', 'exit 3']);
  const cmd = `${id}.sh ${random.pick(['', 'a b', '"a b"', '$HOME', "'*'", '*.done'])}`;
  return {
    ...guarded(random, dir, { cmd, ...random.some({ executable: ['/bin/bash'] }) }),
    files: { [`${id}.sh`]: `${random.pick(['#!/bin/sh\n', '#!/bin/bash -e\n', ''])}${body}\n` },
  };
};

const wait_for: Generator = (random, { dir }) => ({
  setup: "printf 'state: ready 42\\n' >log",
  args: {
    path: `${dir}/${random.pick(['log', 'log', 'nosuch'])}`,
    timeout: 1,
    ...random.some(
      { state: ['absent', 'present'], search_regex: ['(?P<word>\\w+) (\\d+)', 'none'], msg: ['late'] },
      0.4,
    ),
  },
});

export const COMMANDS: Family = { isContained: true, modules: { command, shell, script, wait_for } };
