// The package's public API. Every export, and every member of an exported type that is not marked as internal, is a
// promise to its users and is described in docs/generated/sdk.md: add with care.

// Declaring a module or a plugin
export { arg, type Arg, type ArgsOf, type Expression } from './args/arg.ts';
export { defineModule } from './module.ts';
export type { Detached, Effect, Module, Outcome, Preview } from './module.ts';
export { defineFilter, defineLookup, defineTest, type UserPlugin, type PluginCall } from './plugin.ts';

// The run around it
export { Data, type Fields, type Plain, type Returnable } from './data.ts';
export { fail, isUnreachable } from '../operations/failure.ts';
export { Unsupported } from './unsupported.ts';
export type { Cluster, Task } from './task.ts';

// Plans
export type { Change, Difference, Operation, OutputOf } from '../operations/change.ts';
export type { ForeseeContext } from '../operations/change.ts';
export type { Forecast } from '../host/forecast.ts';
export type { Inverse } from '../operations/inverse.ts';
export { planCommand } from '../operations/command.ts';
export { applyChanges, defineOperation, type DefinedOperation } from '../operations/operation.ts';
export { defineStage, type Plan, type Stage } from './plan.ts';
export type { ReadOnlyHost } from './read-only.ts';

// Commands
export {
  hasProgram,
  option,
  queryProgram,
  requireProgram,
  runProgram,
  succeeds,
  withAdminPath,
} from '../operations/programs.ts';
export { parseHostTime } from '../host/files/time.ts';
export type { Account, CommandOptions, Host, Output, Reader } from '../host/host.ts';
export { sh, type Script, type Word } from '../host/script.ts';

// Files
export { makeLocalFolder } from '../config/folders.ts';
export { checksumOf, inspectOutput, type Content } from '../host/files/content.ts';
export { inspectFile, type InspectOptions, type RemoteFile } from '../host/files/inspect.ts';
export { contentPath } from '../host/files/planned/view.ts';
export { listFolder } from '../host/files/listing.ts';
export { resolveMode } from '../host/files/mode.ts';
export { foreseeFiles, type BroughtFile, type FileEffects } from '../host/files/planned/effects.ts';
export type { FileStat } from '../host/files/stat.ts';
export { fileArgs } from './files-args.ts';
export {
  planFile,
  planFolder,
  planLink,
  planRemoval,
  planTree,
  writtenBy,
  type TreeEntry,
  type WantedFile,
} from './files.ts';

// The network, from the host
export type { HttpRequest, HttpResponse } from './http/request.ts';
export { download, httpRequest } from './http/send.ts';
export { withoutLogin } from './http/url.ts';
export { tcpConnector } from './tcp.ts';

// Text
export { timestamp, timing } from '../text/timing.ts';
export { crypt } from './crypt.ts';
export { openText, requireEditable, splitLines } from './text-file.ts';
export { decodeText, encodeText, fnmatch, pythonRegex, splitWords } from './text.ts';
