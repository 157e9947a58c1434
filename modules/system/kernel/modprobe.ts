import {
  arg,
  defineModule,
  fail,
  inspectFile,
  listFolder,
  requireProgram,
  sh,
  splitWords,
  succeeds,
} from 'playbook-runner';
import type { ArgsOf, Change, Reader, RemoteFile, Stage } from 'playbook-runner';
import { linesOf, planLines, readConfig, requireOneLine, type Line } from '../config-lines.ts';
import { changeSetting, plannedValue, queryTool, unlessDisturbed } from '../setting.ts';
import { UNDO_MODULES } from './inverses.ts';

const specs = {
  name: arg.string({ required: true, doc: 'The kernel module.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be loaded now.' }),
  params: arg.string({ default: '', doc: 'Its parameters. A module that is already loaded is not loaded again.' }),
  persistent: arg.choice(['disabled', 'absent', 'present'], {
    default: 'disabled',
    doc: 'Whether it should be loaded at boot, with these parameters. disabled leaves that as it is.',
  }),
};

type Args = ArgsOf<typeof specs>;

/** What one folder's files should say about the module. */
interface Setting {
  readonly folder: string;
  readonly wanted: readonly string[];
  /** What a line says about it, in the form of `wanted`. */
  said(line: string): string[];
}

interface Rewrite extends Setting {
  readonly files: readonly RemoteFile[];
}

export default defineModule({
  name: 'modprobe',
  manages: 'kernel-module',
  touches: (name) => [resourceOf(name)],
  summary: 'Load or unload a kernel module, now and at boot.',
  args: specs,
  returns: { name: 'The module.', params: 'Its parameters.', state: 'The state asked for.' },
  notes: [
    'Other lines of NAME.conf in /etc/modules-load.d and /etc/modprobe.d are kept. Ansible overwrites those files.',
  ],
  example: `- community.general.modprobe:
    name: br_netfilter
    persistent: present`,
  async read(args, host) {
    if (!/^\w[^\s/]*$/.test(args.name)) fail(`"${args.name}" is not the name of a kernel module`);
    requireOneLine({ params: args.params.trim() });
    const [loaded, ...rewrites] = await Promise.all([
      isLoaded(host, args.name),
      ...settingsFor(args).map((setting) => findRewrite(host, args.name, setting)),
    ]);
    // Modules are loaded and unloaded along with those that need them, and services load what they use.
    const unloading = plannedValue(host, resourceOf(args.name), 'any unloaded') ? ['kernel-module:*'] : [];
    const disturbers = loaded ? unloading : ['kernel-module:*', 'package:*', 'service:*'];
    return {
      loaded,
      rewrites: rewrites.filter((rewrite) => rewrite !== undefined),
      forecast: host.forecast,
      disturbers,
    };
  },
  plan({ name, state, params }, { loaded, rewrites, forecast, disturbers }) {
    const result = { name, params, state };
    const writes = rewrites.flatMap((rewrite) => planRewrite(name, rewrite));
    if (loaded === (state === 'present')) return { changes: unlessDisturbed(writes, forecast, disturbers), result };
    const command = changeSetting.plan({
      subject: `module ${name}`,
      resource: resourceOf(name),
      leaves: { [normalName(name)]: !loaded, 'any unloaded': loaded || undefined },
      before: { state: loaded ? 'present' : 'absent' },
      after: { state, params: (!loaded && params) || undefined },
      script: sh`${requireProgram('modprobe')}; modprobe ${loaded ? ['-r', name] : [name, splitWords(params)]}`,
      undo: [UNDO_MODULES],
      fields: result,
    });
    if (loaded || writes.length > 0) return { changes: [command, ...writes], result };
    // modprobe also succeeds for an alias, or a module that is configured not to load.
    const next: Stage<boolean> = {
      read: (host) => isLoaded(host, name),
      plan: (changed) => ({ changes: [], result: { changed } }),
    };
    return { changes: [command], result: { ...result, changed: false }, next, preview: { result: { changed: true } } };
  },
});

/** The kernel takes - and _ in a module's name for the same. */
function normalName(name = ''): string {
  return name.replaceAll('-', '_');
}

function resourceOf(name: string): string {
  return `kernel-module:${normalName(name)}`;
}

function patternFor(name: string): string {
  return name.replace(/[.*^$[\\]/g, String.raw`\$&`).replace(/[-_]/g, '[-_]');
}

async function isLoaded(host: Reader, name: string): Promise<boolean> {
  const [{ stdout }, isBuiltIn] = await Promise.all([
    // A kernel without loadable modules has no list of them.
    queryTool(host, sh`${requireProgram('lsmod')}; lsmod || [ ! -e /proc/modules ]`),
    succeeds(
      host,
      sh`read -r release </proc/sys/kernel/osrelease; grep -qs ${`/${patternFor(name)}\\.ko$`} "/lib/modules/$release/modules.builtin"`,
      [],
    ),
  ]);
  const planned = plannedValue(host, resourceOf(name), normalName(name));
  if (planned !== undefined) return planned === true;
  return isBuiltIn || stdout.split('\n').some((line) => line.startsWith(`${normalName(name)} `));
}

function settingsFor({ name, params, persistent }: Args): Setting[] {
  if (persistent === 'disabled') return [];
  const isNamed = (word: string | undefined): boolean => normalName(word) === normalName(name);
  const wordsOf = (text: string): string[] => text.match(/(?:"[^"]*"|\S)+/g) ?? [];
  const optionLines = (words: string[]): string[] => words.map((word) => `options ${name} ${word}`);
  const loading: Setting = {
    folder: '/etc/modules-load.d',
    wanted: persistent === 'present' ? [name] : [],
    said: (line) => (isNamed(line.replace(/[#;].*/s, '').trim()) ? [name] : []),
  };
  const options: Setting = {
    folder: '/etc/modprobe.d',
    wanted: persistent === 'present' ? optionLines(wordsOf(params)) : [],
    said(line) {
      const [keyword, module, ...words] = wordsOf(line.replace(/\s#.*/s, ''));
      return keyword === 'options' && isNamed(module) ? optionLines(words) : [];
    },
  };
  return [loading, options];
}

/** At least the lines that mention the module, each after its file. grep cannot see the files that a plan would write. */
async function linesAbout(host: Reader, name: string, folder: string): Promise<(readonly [string, string])[]> {
  if (host.forecast?.changedBy(`file:${folder}*`)) {
    const names = (await listFolder(host, folder, { depth: 1 })).names.filter((one) => one.endsWith('.conf'));
    const files = await Promise.all(names.map((one) => inspectFile(host, `${folder}/${one}`, { content: true })));
    return files.flatMap(({ path, content }) => linesOf(content).map(({ text }) => [path, text] as const));
  }
  const { stdout } = await host.query(sh`grep -sH -e ${patternFor(name)} ${folder}/*.conf`, { ok: 'any', reads: [] });
  return Array.from(stdout.matchAll(/^(.*?\.conf):(.*)/gm), ([, path, line]) => [path!, line!]);
}

/** Reads the files to change, if the folder says anything but what is wanted. */
async function findRewrite(host: Reader, name: string, setting: Setting): Promise<Rewrite | undefined> {
  const { folder, wanted } = setting;
  const found = (await linesAbout(host, name, folder)).map(([path, line]) => ({ path, said: setting.said(line) }));
  const said = new Set(found.flatMap((line) => line.said));
  if (said.size === new Set(wanted).size && wanted.every((line) => said.has(line))) return undefined;
  const paths = new Set([
    ...found.filter((line) => line.said.length > 0).map(({ path }) => path),
    `${folder}/${name}.conf`,
  ]);
  return { ...setting, files: await Promise.all(Array.from(paths, (path) => readConfig(host, path))) };
}

/** The module's own file gets the new lines in place of the old. Anywhere else, old lines are commented out. */
function planRewrite(name: string, rewrite: Rewrite): Change[] {
  const { folder, wanted, files } = rewrite;
  const isOld = ({ text }: Line): boolean => rewrite.said(text).length > 0;
  return files.flatMap((file) => {
    const lines = linesOf(file.content);
    if (file.path !== `${folder}/${name}.conf` || wanted.length === 0) {
      return planLines(
        file,
        lines.map((line) => (isOld(line) ? { ...line, text: `#${line.text}` } : line)),
      );
    }
    const kept = lines.filter((line) => !isOld(line) && !wanted.includes(line.text.replace(/^#/, '')));
    return planLines(file, [...kept, ...wanted.map((text) => ({ text }))], { createParents: true });
  });
}
