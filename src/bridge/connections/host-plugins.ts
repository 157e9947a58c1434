// Finds connection and become plugins, and reads the variables that they declare.
import { RunnerError, type Warn } from '../../errors/error.ts';
import type { PluginBecome } from '../../host/become.ts';
import type { ShellContext } from '../../host/options.ts';
import type { HostPlugins } from '../../host/plugins.ts';
import type { Endpoint, TransportContext } from '../../host/transports/transport.ts';
import { isSecretName, type ConnectionVariables } from '../../host/variables.ts';
import { installHint } from '../../project/modules/missing.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { withoutLegacy } from '../names/qualified.ts';
import { callerNamed } from '../plugins/python-call.ts';
import type { WorkerPool, WorkerPoolOptions } from '../plugins/worker-pool.ts';
import { BecomePlugins } from './become.ts';
import { pluginEndpoint } from './endpoint.ts';
import type { HostPlugin } from './plugin.ts';
import { PluginProcesses } from './process.ts';

type Kind = 'connection' | 'become';

const TITLES = { connection: 'connection', become: 'become method' } as const;

/** For Windows and network devices. Knowing them by name spares a start of Python, and advice to install it. */
const NOT_POSIX = /^(?:ansible\.\w+\.)?(?:winrm|psrp|network_cli|netconf|httpapi|grpc|runas|enable)$/;

export class PythonHostPlugins implements HostPlugins {
  private readonly plugins = new Map<string, HostPlugin>();
  private readonly processes: PluginProcesses;
  private readonly becomePlugins: BecomePlugins;

  constructor(
    private readonly pluginPaths: PluginPaths,
    private readonly pool: WorkerPool,
    private readonly options: WorkerPoolOptions & { readonly warn: Warn },
  ) {
    this.processes = new PluginProcesses(pool);
    this.becomePlugins = new BecomePlugins(pool, options.secrets);
  }

  connection(
    name: string,
    isOurs: boolean,
    variables: ConnectionVariables,
    context: TransportContext,
  ): Endpoint | undefined {
    const plugin = this.find('connection', name, isOurs);
    return plugin && pluginEndpoint(plugin, this.read(plugin, variables), variables, context, this.processes);
  }

  become(
    name: string,
    isOurs: boolean,
    variables: ConnectionVariables,
    context: ShellContext,
  ): PluginBecome | undefined {
    const plugin = this.find('become', name, isOurs);
    return plugin && this.becomePlugins.becomeOf(plugin, this.read(plugin, variables), variables.target, context);
  }

  private find(kind: Kind, name: string, isOurs: boolean): HostPlugin | undefined {
    if (isOurs && !this.pluginPaths.ownFiles(kind).has(withoutLegacy(name))) return undefined;
    return remember(this.plugins, `${kind} ${name}`, () => this.describe(kind, name));
  }

  private describe(kind: Kind, written: string): HostPlugin {
    const refusal = (complaint: string, hint: string): RunnerError =>
      new RunnerError(`unsupported-${kind}`, `the ${TITLES[kind]} "${written}" ${complaint}`, { hint });
    const notPosix = (): RunnerError => refusal('is not supported', 'runner needs a POSIX shell on the host.');
    if (NOT_POSIX.test(written)) throw notPosix();
    const { name, path, lacks, removed } = this.pluginPaths.find(kind, written);
    if (path === undefined || lacks) {
      const folders = `It is sought in collections, in ${kind}_plugins beside the playbook and in the setting ${kind}_plugins.`;
      throw refusal('is not installed', lacks ? installHint(lacks) : (removed ?? folders));
    }
    if (/get_option\(\s*['"]_extras/.test(this.pluginPaths.sourceOf(path)))
      throw refusal('is not supported', 'It reads variables that its DOCUMENTATION does not declare.');
    const caller = callerNamed(`the ${kind} plugin "${name}"`, this.options.warn);
    const described = this.pool.cachedCall({ do: 'describe', kind, name }, caller) as Dict;
    if (described.get('is_posix') !== true) throw notPosix();
    this.options.notice(`The ${kind} plugin ${name} runs through the bridge: ${path}`, 1);
    const declared = (described.get('variables') as Dict).entries();
    return { name, caller, options: new Map(declared.map(([variable, option]) => [toText(variable), toText(option)])) };
  }

  /** Those of the plugin's variables that are set. */
  private read({ options }: HostPlugin, { target }: ConnectionVariables): Dict {
    const entries = [...options].flatMap(([variable, option]): [string, Value][] => {
      const value = target.variable(variable) ?? null;
      if (isSecretName(variable) || isSecretName(option)) this.options.secrets.add(value);
      return value === null ? [] : [[variable, value]];
    });
    return new Dict(entries);
  }
}
