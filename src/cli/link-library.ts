// Loads an installed CommonJS library as one cached script. Node would take longer over its many files than a short run lasts.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { CodeCache } from './code-cache.ts';

/** What the libraries get in place of the modules of these names. */
const SUBSTITUTES = new Map<string, unknown>([
  // ssh2 would load all of Node's HTTP for its HTTP agents, on every run that connects.
  ['./http-agents.js', {}],
  // runner has no use for ssh2's server, its SFTP, its making of keys or its looking up of names.
  ['dns', {}],
  ['./server.js', {}],
  ['./protocol/SFTP.js', {}],
  ['./keygen.js', {}],
  // ssh2's ASN.1 library checks its own arguments with these two, and Node's `assert` takes 3 ms to load.
  ['assert', { ok: check, equal: (one: unknown, other: unknown) => check(one === other) }],
  // Without its optional native code, ssh2 works the same whether or not there was a compiler when it was installed.
  ['cpu-features', undefined],
  ['./crypto/build/Release/sshcrypto.node', undefined],
  // ssh2 would compile WebAssembly before its first connection, for a cipher that runner never offers.
  ['./crypto/poly1305.js', () => ({ _malloc() {}, cwrap() {} })],
  // yaml would read two debugging variables from the environment for each token, and print what it parses.
  ['process', { env: {} }],
]);

function check(holds: unknown): void {
  if (!holds) throw new Error('an assertion failed');
}

type Require = (name: string) => unknown;

interface LinkedFile {
  /** The path of each JavaScript file that it requires, by the name that it uses. */
  readonly imports: Readonly<Record<string, string>>;
  run(exports: unknown, require: Require, module: unknown, folder: string): void;
  module?: { exports: unknown };
}

/** Gives a `require` for the `entries` of one library, which are resolved from the file `root`. */
export function linkLibrary(library: string, entries: readonly string[], root: string, cache: CodeCache): Require {
  const files = cache.evaluate(library, (read) => link(entries, root, read)) as Record<string, LinkedFile>;
  function load(name: string, parent: string): unknown {
    if (SUBSTITUTES.has(name)) return SUBSTITUTES.get(name);
    const path = files[parent]!.imports[name];
    if (path === undefined) return createRequire(parent)(name);
    const file = files[path]!;
    if (!file.module) {
      const { exports } = (file.module = { exports: {} });
      file.run.call(exports, exports, (inner) => load(inner, path), file.module, dirname(path));
    }
    return file.module.exports;
  }
  return (name) => load(name, root);
}

/** The source of an object that has a `LinkedFile` for each path. */
function link(entries: readonly string[], root: string, read: (path: string) => string): string {
  // A new build may need other entries, so the script depends on the root too.
  read(root);
  const paths = new Set([root]);
  const members = [];
  for (const path of paths) {
    const text = path === root ? '' : read(path);
    const names =
      path === root ? entries : Array.from(text.matchAll(/\brequire\(["'](.+?)["']\)/g), (call) => call[1]!);
    const imports = Object.fromEntries(names.map((name) => [name, scriptPath(name, path)]));
    for (const found of Object.values(imports)) if (found) paths.add(found);
    const run = `run(exports, require, module, __dirname) {${text}\n}`;
    members.push(`${JSON.stringify(path)}: { imports: ${JSON.stringify(imports)}, ${run} }`);
  }
  return `({${members.join(',\n')}})`;
}

/** Undefined for what is not linked: a substitute, one of Node's own modules, JSON, or something that is not installed. */
function scriptPath(name: string, parent: string): string | undefined {
  try {
    const path = SUBSTITUTES.has(name) ? '' : createRequire(parent).resolve(name);
    return path.endsWith('.js') ? path : undefined;
  } catch {
    return undefined;
  }
}
