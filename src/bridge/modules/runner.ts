// Runs a module's file on a host, through the task's own shell.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CommandFailed } from '../../host/failure.ts';
import type { Host, Output } from '../../host/host.ts';
import { sh, type Script } from '../../host/script.ts';
import { readAnswer } from '../../sdk/answer.ts';
import { fail } from '../../sdk/failure.ts';
import { locateJob } from '../../sdk/jobs.ts';
import type { Detached } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import { quoteWord } from '../../text/words.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import type { Found } from '../names/modules.ts';
import type { Shelves } from '../names/shelves.ts';
import { pythonFile } from '../python-files.ts';
import { Depot, Depots, GONE } from './depot.ts';
import { bundle, type Bundle } from './imports.ts';
import { chooseInterpreter } from './interpreter.ts';
import { JSON_ARGS_MARK, readProgram, type Program } from './program.ts';

/** One call of a module. */
export interface Invocation {
  readonly module: Found;
  readonly args: Dict;
  readonly host: Host;
  readonly task: Task;
}

interface Launch {
  readonly command: Script;
  readonly stdin: string;
}

/** How launcher.py marks the values of arguments with `no_log`. */
const SECRETS = /^runner-secrets (\[.*\])\n/m;
const LAUNCHER = '__main__.py';

export class ModuleRunner {
  private readonly depots = new Depots();
  private readonly programs = new Map<string, Program>();
  private readonly bundles = new Map<string, Bundle>();
  /** The last archive is kept, since most hosts need the same files as the one before. */
  private lastParcel: { readonly key: string; readonly bytes: Buffer } | undefined;

  constructor(private readonly shelves: Shelves) {}

  /** The fields that the module answered with. */
  async run(invocation: Invocation): Promise<Dict> {
    const { host, task } = invocation;
    const depot = await this.depots.of(host);
    let output = await this.attempt(invocation, depot);
    if (output.stderr === GONE) output = await this.attempt(invocation, await this.depots.of(host, depot));
    for (const secret of JSON.parse(SECRETS.exec(output.stderr)?.[1] ?? '[]') as string[]) task.secret(secret);
    return readAnswer(output.rc, output.stdout, output.stderr.replace(SECRETS, ''));
  }

  /** An async job may outlast the run, so it gets a code directory of its own. */
  async detach(invocation: Invocation): Promise<Detached> {
    const depot = new Depot(`${(await locateJob(invocation.host, invocation.task)).file}.code`);
    return { ...(await this.prepare(invocation, depot, false)), result: {}, answers: true, folder: depot.folder };
  }

  private async attempt(invocation: Invocation, depot: Depot): Promise<Omit<Output, 'bytes'>> {
    try {
      const { command, stdin } = await this.prepare(invocation, depot, true);
      return await invocation.host.run(command, { stdin, ok: 'any' });
    } catch (error) {
      if (error instanceof CommandFailed) return error.output;
      throw error;
    }
  }

  /** Uploads the code that the host lacks, and returns the command that runs the module. */
  private async prepare(invocation: Invocation, depot: Depot, tellSecrets: boolean): Promise<Launch> {
    const { module, host, task } = invocation;
    const program = remember(this.programs, module.path, () => readProgram(module.path));
    const { style, interpreter } = program;
    if (style === 'powershell') fail(`${module.name} is written in PowerShell, and runner does not manage Windows`);
    if (style !== 'ansible' && style !== 'binary' && interpreter.length === 0) {
      fail(`${module.path} does not say what runs it: its first line must be like #!/bin/sh`);
    }
    const words = style === 'binary' ? [] : await chooseInterpreter(interpreter, host, task);
    const ready = sh`${depot.guard}; set -- ${words}`;
    const args = new Dict([...invocation.args, ...this.controlArguments(invocation, depot)]);
    if (style !== 'ansible') return plainLaunch(program, { ...invocation, args }, depot, ready);

    const { main, files } = this.bundleOf(module);
    const launcher = sh`${ready}; exec "$@" ${depot.folder}`;
    await depot.store(host, LAUNCHER, readFileSync(pythonFile('launcher.py')));
    await depot.stock(files.keys(), (missing) =>
      host.run(sh`${launcher} unpack`, { stdin: this.parcel(missing, files) }),
    );
    const stdin = toJson(Dict.of({ ANSIBLE_MODULE_ARGS: args }), { ascii: true });
    return { command: sh`${launcher} run ${main} ${tellSecrets && 'tell-secrets'}`, stdin };
  }

  private bundleOf(module: Found): Bundle {
    const { shelves } = this;
    const ansible = shelves.ansible ?? fail(`${module.name} needs ansible-core on the controller`);
    return remember(this.bundles, module.path, () => bundle(module, shelves, ansible));
  }

  private parcel(paths: readonly string[], files: Bundle['files']): Buffer {
    const key = paths.join('\n');
    if (this.lastParcel?.key !== key) {
      const contents = JSON.stringify(Object.fromEntries(paths.map((path) => [path, files.get(path)])));
      this.lastParcel = { key, bytes: gzipSync(contents, { level: 3 }) };
    }
    return this.lastParcel.bytes;
  }

  /** What Ansible tells every module, beside the task's arguments. */
  private controlArguments({ module, task }: Invocation, { folder }: Depot): Dict {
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

  private versionFor({ path }: Found, task: Task): string | undefined {
    if (this.programs.get(path)?.style === 'ansible') return this.shelves.ansible?.version;
    return new Map(task.variable('ansible_version')?.entries()).get('full')?.toText();
  }
}

/** A module that needs nothing of Ansible's. Its arguments go into a private file, which is removed after it. */
async function plainLaunch(
  { style, bytes }: Program,
  { module, args, host }: Invocation,
  depot: Depot,
  ready: Script,
): Promise<Launch> {
  const name = `${createHash('sha256').update(module.path).digest('hex').slice(0, 8)}-${basename(module.path)}`;
  await depot.store(host, name, bytes);
  const program = style !== 'embedded' && `${depot.folder}/${name}`;
  const command = sh`${ready}
    __runner_args=${depot.folder}/args-$$
    (umask 077; cat >"$__runner_args") || exit
    "$@" ${program} "$__runner_args" </dev/null; set -- $?; rm -f "$__runner_args"; exit "$1"`;
  const json = toJson(args, { ascii: true });
  if (style === 'embedded') return { command, stdin: bytes.toString().replaceAll(JSON_ARGS_MARK, () => json) };
  const pairs = (): string =>
    Array.from(args, ([key, value]) => `${toText(key)}=${quoteWord(toText(value))} `).join('');
  return { command, stdin: style === 'pairs' ? pairs() : json };
}
