// Runs a module's file on a host, through the task's own shell.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { deflateSync } from 'node:zlib';
import { CommandFailed } from '../../host/failure.ts';
import type { Host, Output } from '../../host/host.ts';
import { sh, type Script } from '../../host/script.ts';
import { readAnswer, takeSecrets } from '../../sdk/answer.ts';
import { fail } from '../../operations/failure.ts';
import { locateJob } from '../../sdk/jobs.ts';
import type { Detached, SecretArguments } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import { quoteWord } from '../../text/words.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { namesCredential } from '../../values/everyday.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { mapScalars } from '../../values/secrets.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { PluginFile } from '../names/modules.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { pythonFile } from '../python-files.ts';
import { RemoteCodeDir, RemoteCodeDirs, CODE_MISSING } from './remote-code-dir.ts';
import { bundle, type Bundle, type Sources } from './imports.ts';
import { chooseInterpreter } from './interpreter.ts';
import { noLogArguments } from './no-log.ts';
import { JSON_ARGS_MARK, readProgram, type ModuleProgram } from './program.ts';
import { launcherCall, warmPython } from './warm-python.ts';

/** One call of a module. */
export interface Invocation {
  readonly module: PluginFile;
  readonly args: Dict;
  readonly host: Host;
  readonly task: Task;
}

interface Launch {
  readonly command: Script;
  readonly stdin: string;
  /** For a call that brings the files that the host lacks: their paths, and its input with them in front. */
  readonly withCode?: { readonly paths: readonly string[]; readonly stdin: Buffer };
}

/** How launcher.py marks the values of arguments with `no_log`. */
const SECRETS = /^runner-secrets (\[.*\])\n/m;
const LAUNCHER = '__main__.py';

export class ModuleRunner {
  private readonly codeDirs = new RemoteCodeDirs();
  private readonly programs = new Map<string, ModuleProgram>();
  private readonly bundles = new Map<string, Promise<Bundle>>();
  private readonly secretNames = new Map<string, SecretArguments>();
  private readonly sources: Sources = new Map();
  private launcher: Buffer | undefined;
  /** The last archive is kept, since most hosts need the same files as the one before. */
  private lastArchive: { readonly key: string; readonly bytes: Buffer } | undefined;

  constructor(private readonly pluginPaths: PluginPaths) {}

  /** The fields that the module answered with. */
  async run(invocation: Invocation): Promise<Dict> {
    const { host, task } = invocation;
    const codeDir = await this.codeDirs.of(host);
    let output = await this.attempt(invocation, codeDir);
    if (output.stderr === CODE_MISSING) output = await this.attempt(invocation, await this.codeDirs.of(host, codeDir));
    for (const secret of JSON.parse(SECRETS.exec(output.stderr)?.[1] ?? '[]') as string[]) task.secret(secret);
    return takeSecrets(readAnswer(output.rc, output.stdout, output.stderr.replace(SECRETS, '')), task);
  }

  secretArguments(module: PluginFile): SecretArguments {
    return remember(this.secretNames, module.path, () => {
      const { ansible } = this.pluginPaths;
      if (remember(this.programs, module.path, () => readProgram(module.path)).style !== 'ansible') return new Set();
      return ansible ? noLogArguments(bundle(module, this.pluginPaths, ansible, this.sources).files) : 'any';
    });
  }

  /** An async job may outlast the run, so it gets a code directory of its own. */
  async detach(invocation: Invocation): Promise<Detached> {
    // A job does not tell its secrets, since what it prints stays on the host.
    const names = this.secretArguments(invocation.module);
    for (const secret of valuesUnder(invocation.args, (key) =>
      names === 'any' ? namesCredential(key) : names.has(key),
    ))
      mapScalars(secret, (scalar) => (invocation.task.secret(toText(scalar)), scalar));
    const codeDir = new RemoteCodeDir(`${(await locateJob(invocation.host, invocation.task)).file}.code`);
    const { command, stdin } = await this.prepare(invocation, codeDir, true);
    return { command, stdin, result: {}, answers: true, folder: codeDir.folder };
  }

  private async attempt(invocation: Invocation, codeDir: RemoteCodeDir): Promise<Omit<Output, 'bytes'>> {
    try {
      const { command, stdin, withCode } = await this.prepare(invocation, codeDir, false);
      const output = await invocation.host.run(command, { stdin: withCode?.stdin ?? stdin, ok: 'any' });
      // After a failure nobody knows whether Python got as far as storing them.
      if (withCode && output.rc === 0) codeDir.noteStored(withCode.paths);
      return output;
    } catch (error) {
      if (error instanceof CommandFailed) return error.output;
      throw error;
    }
  }

  /** Returns the command that runs the module. The code that the host lacks goes with it, or for a job ahead of it. */
  private async prepare(invocation: Invocation, codeDir: RemoteCodeDir, isJob: boolean): Promise<Launch> {
    const { module, host, task } = invocation;
    const program = remember(this.programs, module.path, () => readProgram(module.path));
    const { style, interpreter } = program;
    if (style === 'powershell') fail(`${module.name} is written in PowerShell, and runner does not manage Windows`);
    if (style !== 'ansible' && style !== 'binary' && interpreter.length === 0) {
      fail(`${module.path} does not say what runs it: its first line must be like #!/bin/sh`);
    }
    refuseSettings(invocation, style === 'ansible');
    const storeLauncher = async (): Promise<void> =>
      codeDir.store(host, LAUNCHER, (this.launcher ??= readFileSync(pythonFile('launcher.py'))));
    // On a first call these share one round trip. A job's folder waits, as nothing would remove it if there is no Python.
    const [words, bundled] = await Promise.all([
      style === 'binary' ? [] : chooseInterpreter(interpreter, host, task),
      style === 'ansible' && this.bundleOf(module),
      style === 'ansible' && !isJob && storeLauncher(),
    ]);
    const ready = sh`${codeDir.guard}; set -- ${words}`;
    const args = new Dict([
      ...invocation.args,
      ...(await task.rendering(() => this.controlArguments(invocation, codeDir))),
    ]);
    if (!bundled) return plainLaunch(program, { ...invocation, args }, codeDir, ready);

    const { main, files } = bundled;
    const warm = isJob ? undefined : await warmPython(words, codeDir, host, task);
    const launch = (...request: string[]): Script => sh`${ready}; ${launcherCall(codeDir, warm, request)}`;
    await storeLauncher();
    const json = toJson(Dict.of({ ANSIBLE_MODULE_ARGS: args }), { ascii: true });
    const call = { command: launch(isJob ? 'run' : 'run-telling-secrets', main), stdin: sizeField(0) + json };
    const paths = codeDir.missing(files.keys());
    if (paths.length === 0) return call;
    const archive = this.archive(paths, files);
    if (!isJob) return { ...call, withCode: { paths, stdin: Buffer.concat([archive, Buffer.from(json)]) } };
    await host.run(launch('unpack', main), { stdin: archive });
    return call;
  }

  /** It begins once requests have been sent, and so uses the time until they are answered. */
  private async bundleOf(module: PluginFile): Promise<Bundle> {
    const { pluginPaths } = this;
    const ansible = pluginPaths.ansible ?? fail(`${module.name} needs ansible-core on the controller`);
    return remember(this.bundles, module.path, async () => {
      await setImmediate();
      return bundle(module, pluginPaths, ansible, this.sources);
    });
  }

  private archive(paths: readonly string[], files: Bundle['files']): Buffer {
    const key = paths.join('\n');
    if (this.lastArchive?.key !== key) {
      const contents = JSON.stringify(Object.fromEntries(paths.map((path) => [path, files.get(path)])));
      const packed = deflateSync(contents, { level: 3 });
      this.lastArchive = { key, bytes: Buffer.concat([Buffer.from(sizeField(packed.length)), packed]) };
    }
    return this.lastArchive.bytes;
  }

  /** What Ansible tells every module, beside the task's arguments. */
  private controlArguments({ module, task }: Invocation, { folder }: RemoteCodeDir): Dict {
    const noSyslog = task.connectionVariable('ansible_no_target_syslog') ?? task.setting('DEFAULT_NO_TARGET_SYSLOG');
    return Dict.of({
      _ansible_check_mode: task.check,
      _ansible_diff: task.diff,
      _ansible_no_log: task.internals.hidden || parseBoolean(noSyslog?.value ?? false) === true,
      _ansible_debug: false,
      _ansible_verbosity: BigInt(task.verbosity),
      _ansible_module_name: module.name,
      _ansible_version: this.versionFor(module, task),
      _ansible_syslog_facility: (
        task.connectionVariable('ansible_syslog_facility') ?? task.setting('DEFAULT_SYSLOG_FACILITY')
      )?.value,
      _ansible_selinux_special_fs: task.setting('DEFAULT_SELINUX_SPECIAL_FS')?.value,
      _ansible_shell_executable:
        task.connectionVariable('ansible_shell_executable')?.value || task.setting('DEFAULT_EXECUTABLE')?.value,
      _ansible_socket: null,
      _ansible_keep_remote_files: false,
      _ansible_tmpdir: null,
      _ansible_remote_tmp: folder,
    });
  }

  private versionFor({ path }: PluginFile, task: Task): string | undefined {
    if (this.programs.get(path)?.style === 'ansible') return this.pluginPaths.ansible?.version;
    return new Map(task.variable('ansible_version')?.entries()).get('full')?.toText();
  }
}

/** What stands under the chosen keys, at any depth. */
function valuesUnder(value: Value, isChosen: (key: string) => boolean): Value[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesUnder(item, isChosen));
  if (!(value instanceof Dict)) return [];
  return value.entries().flatMap(([key, member]) => (isChosen(toText(key)) ? [member] : valuesUnder(member, isChosen)));
}

/** What launcher.py reads first: the size of the archive that follows. */
function sizeField(bytes: number): string {
  return String(bytes).padStart(10, '0');
}

/** A module that needs nothing of Ansible's. Its arguments go into a private file, which is removed after it. */
async function plainLaunch(
  { style, bytes }: ModuleProgram,
  { module, args, host }: Invocation,
  codeDir: RemoteCodeDir,
  ready: Script,
): Promise<Launch> {
  const name = `${createHash('sha256').update(module.path).digest('hex').slice(0, 8)}-${basename(module.path)}`;
  await codeDir.store(host, name, bytes);
  const program = style !== 'embedded' && `${codeDir.folder}/${name}`;
  const command = sh`${ready}
    __runner_args=${codeDir.folder}/args-$$
    (umask 077; cat >"$__runner_args") || exit
    "$@" ${program} "$__runner_args" </dev/null; set -- $?; rm -f "$__runner_args"; exit "$1"`;
  const json = toJson(args, { ascii: true });
  if (style === 'embedded') return { command, stdin: bytes.toString().replaceAll(JSON_ARGS_MARK, () => json) };
  const pairs = (): string =>
    Array.from(args, ([key, value]) => `${toText(key)}=${quoteWord(toText(value))} `).join('');
  return { command, stdin: style === 'pairs' ? pairs() : json };
}

/** These settings bear only on modules that go through the bridge. */
function refuseSettings({ module, task }: Invocation, isPython: boolean): void {
  const limit = isPython && task.setting('PYTHON_MODULE_RLIMIT_NOFILE')?.value;
  if (typeof limit === 'string') fail(`the setting ${limit} is not supported: set the limit on the host`);
  const isStrict = task.setting('COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH')?.value === 'error';
  if (isStrict && module.path.includes('/ansible_collections/'))
    fail(
      `collections_on_ansible_version_mismatch = error is not supported: runner does not check what ${module.name} requires`,
    );
}
