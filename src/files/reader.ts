import type { SourceFile } from '../errors/source.ts';
import type { Value } from '../values/value.ts';

/** Reads the project's files on the controller, opening vaults on the way. Failures are `RunnerError`s. */
export interface FileReader {
  /** `limit` is in MiB, and by default that of a lookup. */
  bytes(path: string, limit?: number): Buffer;
  /** As UTF-8, exactly as saved. Read once per run, unless the file changes. */
  source(path: string): SourceFile;
  /** YAML or JSON with positions, and the author's templates marked. Parsed once and shared: never change the result. */
  data(path: string): Value;
}
