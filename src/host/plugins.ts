// Connections and become methods that are not runner's own. The bridge provides them.
import type { PluginBecome } from './become.ts';
import type { ShellContext } from './options.ts';
import type { Endpoint, TransportContext } from './transports/transport.ts';
import type { ConnectionVariables } from './variables.ts';

/**
 * Each method gives undefined where runner's own is to be used: `isOurs` says that there is one, and the project has no
 * plugin that replaces it. They may have to wait, as a lookup does.
 */
export interface HostPlugins {
  connection(
    name: string,
    isOurs: boolean,
    variables: ConnectionVariables,
    context: TransportContext,
  ): Endpoint | undefined;
  become(
    name: string,
    isOurs: boolean,
    variables: ConnectionVariables,
    context: ShellContext,
  ): PluginBecome | undefined;
}
