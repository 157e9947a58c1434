import { posix } from 'node:path';
import { arg, defineModule, defineStage, fail, requireProgram, sh, splitWords } from 'playbook-runner';
import type { ArgsOf, Output, Plan, Reader, Script, Task } from 'playbook-runner';
import { describeDeltas } from '../../packages/manager/deltas.ts';
import { chosenPython, PYTHONS } from '../../shared/interpreters.ts';
import { failWith, LIST, MARK, pipPackages } from './install.ts';
import { isMet, parseFreeze, requirementsOf } from './requirements.ts';

const specs = {
  name: arg.list(arg.string(), { doc: 'Packages, with or without versions, or their URLs or paths.' }),
  version: arg.string({ doc: 'The version, for a single name.' }),
  requirements: arg.string({ doc: 'A requirements file on the host.' }),
  state: arg.choice(['absent', 'forcereinstall', 'latest', 'present'], {
    default: 'present',
    doc: 'What the packages should be.',
  }),
  virtualenv: arg.path({ doc: 'A virtual environment to use. It is created if it is missing.' }),
  virtualenv_command: arg.path({
    default: 'virtualenv',
    doc: 'The command that creates it, such as "python3 -m venv".',
  }),
  virtualenv_python: arg.string({ doc: 'The Python that virtualenv puts into it.' }),
  virtualenv_site_packages: arg.bool({ default: false, doc: "Let a new environment see the system's packages." }),
  executable: arg.path({ doc: 'The pip program.' }),
  extra_args: arg.string({ doc: 'Further options for pip.' }),
  editable: arg.bool({ default: false, doc: 'Install in editable mode.' }),
  chdir: arg.path({ doc: 'The folder to run in.' }),
  umask: arg.string({ doc: 'The umask for what is installed, such as "0022".' }),
  break_system_packages: arg.bool({
    default: false,
    doc: "Allow changes to a Python that the system's packages manage.",
  }),
};

type Args = ArgsOf<typeof specs>;

const ACTIONS = {
  present: ['install'],
  absent: ['uninstall', '-y'],
  latest: ['install', '-U'],
  forcereinstall: ['install', '-U', '--force-reinstall'],
};

export default defineModule({
  name: 'pip',
  summary: 'Install or remove Python packages.',
  args: specs,
  oneOf: [['name', 'requirements']],
  exclusive: [
    ['name', 'requirements'],
    ['executable', 'virtualenv'],
  ],
  returns: {
    cmd: 'The pip command.',
    stdout: 'What it printed.',
    stderr: 'Its warnings.',
    name: 'The argument of that name, as are version, state, requirements and virtualenv.',
  },
  notes: [
    'Without executable or virtualenv it uses the pip of the Python that ansible_python_interpreter or interpreter_python names, by default the newest, or else pip3.',
    '`--diff` lists the packages that pip says it installed and removed. Check mode lists none.',
    'As in Ansible, check mode predicts a change for requirements, extra_args and state latest.',
    "extra_args is on pip's command line. Put an index with a password into PIP_INDEX_URL, in the task's environment.",
  ],
  example: `- pip:
    name: [gunicorn, 'django>=5,<6']
    virtualenv: /srv/shop/venv
    virtualenv_command: python3 -m venv`,
  async read(args, host, task) {
    const { state, requirements, extra_args = '' } = args;
    if (args.umask && !/^[0-7]+$/.test(args.umask)) fail('umask must be an octal integer');
    if (state === 'latest' && args.version) fail('version is incompatible with state=latest');
    const packages = requirementsOf(args.name ?? [], args.version);
    if (packages.length === 0 && !requirements) return undefined;
    const shown = [
      ...ACTIONS[state],
      ...splitWords(extra_args),
      ...packages.flatMap((one) => (args.editable && state !== 'absent' ? ['-e', one] : one)),
      ...(requirements ? ['-r', requirements] : []),
    ];
    const words = await Promise.all(shown.map((word) => host.expand(word)));
    const [python, surroundings] = await Promise.all([findPython(host, task), readSurroundings(host)]);
    return { packages, shown, words, python, surroundings };
  },
  plan(args, before, task) {
    if (!before) {
      task.warn('No valid name or requirements were given, so pip has nothing to do.');
      return { changes: [] };
    }
    const { name = null, version = null, state, requirements, virtualenv } = args;
    const { python, surroundings, ...wanted } = before;
    const isOpen = Boolean(args.extra_args || requirements) || state === 'latest' || state === 'forcereinstall';
    const script = sh`${prepare(args, python, sh`printf %s ${MARK}; exit 0`)}; ${LIST}`;
    const operation = pipPackages.plan({
      ...wanted,
      isOpen,
      listing: script,
      virtualenv: virtualenv && !virtualenv.startsWith('/') ? posix.join(args.chdir ?? '', virtualenv) : virtualenv,
      environment: virtualenv ?? args.executable ?? 'system',
      state,
      requirements,
      setup: prepare(args, python, sh`${creation(args, python)}; created=yes`),
      breaksSystem: args.break_system_packages,
      undoable: {
        locate: sh`cd -- ${surroundings.folder}; ${prepare(args, python, sh`exit 0`)}`,
        virtualenv: virtualenv && posix.resolve(surroundings.folder, args.chdir ?? '', virtualenv),
        variables: surroundings.variables,
        requirements,
        words: wanted.words,
      },
    });
    const echoed = { name, version, state, requirements: requirements ?? null, virtualenv: virtualenv ?? null };
    const next = defineStage({
      read: (_, outputOf) => outputOf(operation)!,
      plan: ({ result, deltas }) => ({
        changes: [],
        result: { ...result, ...echoed },
        differences: describeDeltas(deltas),
      }),
    });
    const listing = defineStage({
      read: (host) => host.query(script, { ok: 'any' }),
      slow: true,
      plan: (output) => predict(state, wanted.packages, output),
    });
    return {
      changes: [operation],
      result: { changed: false },
      next,
      preview: isOpen ? { result: { changed: true } } : listing,
    };
  },
});

/** An inverse runs without the task's folder and environment, and needs them to find pip and its indexes. */
async function readSurroundings(host: Reader): Promise<{ folder: string; variables: string[] }> {
  const script = sh`pwd; env | grep -E '^(PATH|PYTHON(PATH|USERBASE)|PIP_[A-Z_]+|(https?|no)_proxy|(HTTPS?|NO)_PROXY)='; true`;
  const [folder = '/', ...variables] = (await host.query(script, { reads: [] })).stdout.trimEnd().split('\n');
  return { folder, variables };
}

/** Leaves the host's Python in `"$@"`. As in Ansible, the task's own PATH has no say in which that is. */
async function findPython(host: Reader, task: Task): Promise<Script> {
  const chosen = await chosenPython(task);
  if (chosen) return sh`set -- ${await Promise.all(splitWords(chosen).map((word) => host.expand(word)))}`;
  const path = (await host.account()).env.get('PATH') ?? '/usr/bin:/bin';
  return sh`set -- python3; for name in ${PYTHONS}; do
      found=$(PATH=${path}; "$name" -c 'import sys; print(sys.executable)' 2>/dev/null) && set -- "$found" && break
    done`;
}

/** Leaves the pip command in `"$@"`. `create` runs if the virtual environment is missing. */
function prepare({ chdir, umask, virtualenv, executable }: Args, python: Script, create: Script): Script {
  const choose = (): Script => {
    if (executable) return sh`${requireProgram(executable)}; set -- "$(command -v ${executable})"`;
    if (!virtualenv) {
      return sh`${python}
        if "$@" -c 'import pip' 2>/dev/null; then set -- "$@" -m pip
        else ${requireProgram('pip3')}; set -- "$(command -v pip3)"; fi`;
    }
    return sh`[ -e "$venv/bin/activate" ] || { ${create}; }
      set -- "$venv/bin/pip3"; [ -x "$1" ] || set -- "$venv/bin/pip"; PATH=$venv/bin:$PATH`;
  };
  // Python imports from the current folder, so it is never one that others can write to, as /tmp is.
  return sh`${umask ? sh`umask ${umask}` : false}
    ${chdir ? sh`cd -- ${chdir} || exit` : false}
    venv=${virtualenv ?? ''}; case $venv in /*) ;; *) venv=$PWD/$venv; esac
    ${!chdir && sh`cd /`}
    ${choose()}`;
}

function creation(args: Args, python: Script): Script {
  const [program = '', ...options] = splitWords(args.virtualenv_command);
  const isVenv = program.endsWith('pyvenv') || options.includes('venv');
  if (isVenv && args.virtualenv_python) {
    return sh`echo 'virtualenv_python should not be given for venv. Name the Python in virtualenv_command' >&2; exit 1`;
  }
  const choose = args.virtualenv_python ? sh`base=${args.virtualenv_python}` : sh`${python}; for base; do :; done`;
  return sh`${requireProgram(program)}; ${!isVenv && choose}
    ${program} ${options} ${args.virtualenv_site_packages && '--system-site-packages'} ${!isVenv && sh`"-p$base"`} "$venv" || exit`;
}

function predict(state: Args['state'], packages: readonly string[], output: Output): Plan {
  const { rc, stdout, stderr } = output;
  if (rc !== 0) failWith(output);
  // The virtual environment is missing.
  if (stdout === MARK) return { changes: [], result: { changed: true } };
  const installed = parseFreeze(stdout);
  // pip removes a package whatever version is asked for.
  const isDue = (one: string): boolean =>
    state === 'absent' ? isMet(one.replace(/[<>=!~].*/, ''), installed) : !isMet(one, installed);
  return { changes: [], result: { changed: packages.some(isDue), stdout, stderr } };
}
