// The package's public API. Every export is a promise to its users: add with care.
export { Unreachable } from '../host/failure.ts';
export type { Account, CommandOptions, Host, Output, Reader, Route } from '../host/host.ts';
export { sh, type Script } from '../host/script.ts';
export { arg, type ArgsOf, type Expression } from './args/arg.ts';
export { Data, type Fields, type Plain } from './data.ts';
export { fail } from './failure.ts';
export { defineModule } from './module.ts';
export type { Catalog, Change, Detached, Difference, Effect, Module, Outcome, Plan } from './module.ts';
export type { Answer, Cluster, Task } from './task.ts';
export type { Content } from '../host/files/content.ts';
export { inspectFile, type RemoteFile } from '../host/files/inspect.ts';
export type { FileStat } from '../host/files/stat.ts';
export { decodeText, encodeText } from '../host/files/text.ts';
export { fileArgs } from './files-args.ts';
export { planFile, planFolder, planRemoval } from './files.ts';
export { fnmatch } from '../text/glob.ts';
