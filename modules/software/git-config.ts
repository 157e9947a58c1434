import { posix } from 'node:path';
import { arg, defineModule, fail, inspectFile, requireProgram, sh } from 'playbook-runner';
import type { ArgsOf, Reader, Script, Word } from 'playbook-runner';
import { changeSetting, dependOnFiles, plannedValue, queryTool } from '../system/setting.ts';
import { undoFiles } from '../system/undo/files.ts';
import { stacked } from '../system/undo/stacked.ts';

const specs = {
  name: arg.string({ required: true, doc: 'The key, such as user.email.' }),
  value: arg.string({ requiredIf: { state: 'present' }, doc: 'Its value.' }),
  state: arg.choice(['present', 'absent'], { default: 'present', doc: "absent removes all of the key's values." }),
  scope: arg.choice(['file', 'local', 'global', 'system'], { default: 'system', doc: 'Which configuration.' }),
  repo: arg.path({ requiredIf: { scope: 'local' }, doc: 'The repository, for the scope local.' }),
  file: arg.path({ requiredIf: { scope: 'file' }, doc: 'The file, for the scope file.' }),
  add_mode: arg.choice(['add', 'replace-all'], {
    default: 'replace-all',
    doc: "Whether the value joins the key's other values, or replaces them.",
  }),
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'git_config',
  summary: "Set or remove a key in Git's configuration.",
  args: specs,
  returns: { msg: 'What was done.' },
  notes: ["The value is on git's command line, where other users of the host can see it."],
  example: `- community.general.git_config:
    name: safe.directory
    value: /srv/shop
    add_mode: add`,
  async read(args, host) {
    if (args.state === 'present' && !args.value) fail('If state=present, a value is needed, and it cannot be empty');
    const { forecast } = host;
    const listing = async (): Promise<string[]> => {
      // Git exits with 1 both for a key that is not set and for one that is malformed.
      const { rc, stdout, stderr } = await queryTool(host, git(args, ['-z', '--get-all', '--', args.name]), {
        ok: [0, 1],
      });
      if (rc !== 0 && stderr.startsWith('error:')) fail(stderr.trim(), { rc });
      return stdout.split('\0').slice(0, -1);
    };
    const [real, path] = await Promise.all([listing(), findFile(host, args)]).catch((error: unknown) => {
      forecast?.dependOn();
      throw error;
    });
    dependOnFiles(host, 'git-config', [path]);
    const planned = plannedValue(host, `git-config:${path}`, plannedKey(path, args.name));
    return { path, values: planned === undefined ? real : (JSON.parse(String(planned)) as string[]) };
  },
  plan(args, { path, values }) {
    const { name, value = '', add_mode } = args;
    const isWanted = args.state === 'present';
    const added = values.includes(value) ? values : [...values, value];
    const wanted = isWanted ? (add_mode === 'add' ? added : [value]) : [];
    if (JSON.stringify(wanted) === JSON.stringify(values))
      return { changes: [], result: { msg: isWanted ? '' : 'no setting to unset' } };
    const shown = (all: readonly string[]): string => all.map((one) => `${name} = ${one}\n`).join('');
    const change = changeSetting.plan({
      subject: `${path}: ${name}`,
      resource: `git-config:${path}`,
      before: shown(values),
      after: shown(wanted),
      script: git(args, isWanted ? [`--${add_mode}`, '--', name, value] : ['--unset-all', '--', name]),
      failure: `${name} could not be ${isWanted ? 'set in' : 'removed from'} ${path}`,
      leaves: { [plannedKey(path, name)]: JSON.stringify(wanted) },
      touches: [path],
      undo: [stacked(undoFiles({ name: path, paths: [path] }))],
    });
    return { changes: [change], result: { msg: 'setting changed' } };
  },
});

/** Other scopes run in the root folder, so that no repository's settings have a say. */
function git({ scope, repo, file }: Args, words: Word): Script {
  return sh`${requireProgram('git')}; cd -- ${scope === 'local' ? repo : '/'} || exit 2
git config --includes ${scope === 'file' ? ['-f', file] : `--${scope}`} ${words}`;
}

/** The file that Git writes, without links. */
async function findFile(host: Reader, args: Args): Promise<string> {
  const real = async (path: string): Promise<{ path: string; exists: boolean }> => {
    const { realPath, exists } = await inspectFile(host, posix.resolve('/', path), { follow: true, uses: [] });
    return { path: realPath, exists };
  };
  if (args.scope === 'file') return (await real(args.file!)).path;
  // For the global scope, this question would make the file.
  if (args.scope !== 'global')
    return (await queryTool(host, git(args, '--edit'), { env: { GIT_EDITOR: 'printf %s' } })).stdout;
  const script = sh`printf '%s\0' "$GIT_CONFIG_GLOBAL" "$XDG_CONFIG_HOME" "$HOME"`;
  const [chosen, folder, home] = (await host.query(script, { reads: [] })).stdout.split('\0');
  if (chosen) return (await real(chosen)).path;
  const account = await host.account();
  // A user whom a plan has yet to make reads the host as another.
  const own = host.forecast?.accounts.get(`user:${account.user}`) ? account.home : home;
  const [usual, other] = await Promise.all([
    real(`${own}/.gitconfig`),
    real(`${folder || `${own}/.config`}/git/config`),
  ]);
  return !usual.exists && other.exists ? other.path : usual.path;
}

/** Only the middle part of a key tells capitals from small letters. */
function plannedKey(path: string, name: string): string {
  return `${path}\0${name.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase())}`;
}
