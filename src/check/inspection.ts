// The parts of a workspace that are replaced when a project is analysed and not run.
import { RunnerError } from '../errors/error.ts';
import type { SourceFile } from '../errors/source.ts';
import { ProjectFiles, type ProjectFilesOptions } from '../files/project-files.ts';
import { describePath } from '../report/safe/problem.ts';
import type { Plugins } from '../template/plugins.ts';
import { remember } from '../values/remember.ts';
import type { Value } from '../values/value.ts';
import type { Keyring } from '../vault/keyring.ts';
import type { Findings } from './findings.ts';
import { unknowable } from './unknowable.ts';

export interface Inspection {
  files(options: ProjectFilesOptions): ProjectFiles;
  /** What templates may call, given ours and the project's own in TypeScript. */
  plugins(native: Plugins): Plugins;
  /** If set, it is called for each inventory script and plugin, which are then not run. */
  readonly onDynamicSource?: ((source: string) => void) | undefined;
  /** The same for vars plugins. If set, no cache plugin is run either. */
  readonly onVarsPlugin?: ((name: string) => void) | undefined;
}

export function inspection(findings: Findings): Inspection {
  return { files: (options) => new TolerantFiles(options, findings), plugins: withoutLookups };
}

function withoutLookups(native: Plugins): Plugins {
  return {
    names: (kind) => native.names(kind),
    find(kind, name) {
      const plugin = kind === 'lookup' ? undefined : native.find(kind, name);
      if (!plugin) throw unknowable(`the result of the ${kind} "${name}"`);
      return plugin;
    },
  };
}

/**
 * A locked vault and a file that is not YAML both count as empty, so that all else can still be looked at.
 * No task runs, so no file is looked at again to see whether it has changed.
 */
class TolerantFiles extends ProjectFiles {
  private readonly sources = new Map<string, SourceFile>();
  private readonly contents = new Map<string, Value>();
  private readonly keyring: Keyring;

  constructor(
    options: ProjectFilesOptions,
    private readonly findings: Findings,
  ) {
    super(options);
    this.keyring = options.keyring;
  }

  override source(path: string): SourceFile {
    return remember(this.sources, path, () => {
      try {
        return super.source(path);
      } catch (error) {
        if (!(error instanceof RunnerError) || error.code !== 'vault-locked') throw error;
        const message = `${describePath(path)} is passed over: no password opens this vault`;
        const level = this.keyring.keys.length > 0 ? 'warning' : 'note';
        this.findings.reportUnchecked({ code: error.code, message, hint: error.hint }, level);
        return { path, text: '', secret: true };
      }
    });
  }

  override data(path: string): Value {
    return remember(this.contents, path, () => {
      try {
        return super.data(path);
      } catch (error) {
        if (!(error instanceof RunnerError)) throw error;
        // If the file cannot be read at all, `source` throws too, and that error is the one reported.
        this.findings.didNotLoad(this.source(path).text);
        if (error.code !== 'vault-locked') this.findings.add(this.findings.loadingLevel, error);
        return null;
      }
    });
  }
}
