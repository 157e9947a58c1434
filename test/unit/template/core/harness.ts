import { readFileSync } from 'node:fs';
import { RunnerError, type Problem } from '../../../../src/errors/error.ts';
import { builtinPlugins } from '../../../../src/template/library.ts';
import type { TemplateEnvironment } from '../../../../src/template/plugins.ts';
import { VaultAccess } from '../../../../src/template/runtime/vaults.ts';
import { Templar } from '../../../../src/template/templar.ts';
import { Template } from '../../../../src/values/markers.ts';
import { Secrets } from '../../../../src/values/secrets.ts';
import { Dict, type Value } from '../../../../src/values/value.ts';
import { parseYaml } from '../../../../src/values/yaml/load.ts';

export interface Setup {
  /** YAML text, or values as they are stored. */
  vars?: string | Dict;
  /** The names of the variables that came from a host. */
  tainted?: string[];
  searchPath?: string[];
  settings?: Record<string, Value>;
}

export function yaml(text: string, path = '/vars.yml'): Dict {
  return (parseYaml({ path, text }, { authored: true }) ?? new Dict()) as Dict;
}

export function setUp({ vars = '', tainted = [], searchPath = [], settings = {} }: Setup = {}) {
  const stored = typeof vars === 'string' ? yaml(vars) : vars;
  const warnings: Problem[] = [];
  const environment: TemplateEnvironment = {
    plugins: builtinPlugins,
    files: {
      bytes: (path) => readFileSync(path),
      source: (path) => ({ path, text: readFileSync(path, 'utf8') }),
      data: (path) => yaml(readFileSync(path, 'utf8'), path),
    },
    secrets: new Secrets(),
    vaults: new VaultAccess(),
    warn: (warning) => warnings.push(warning),
    matchHosts: () => ['a'],
    setting: (name) => settings[name],
  };
  const variables = {
    find: (name: string) =>
      stored.has(name) ? { value: stored.get(name)!, tainted: tainted.includes(name) } : undefined,
    names: () => stored.keys() as string[],
  };
  const templar = new Templar(environment, variables, searchPath);
  return { templar, warnings, render: (source: string) => templar.render(template(source)) };
}

/** A template that is the whole of its file, so that positions in it are offsets into its source. */
export function template(source: string): Template {
  return new Template(source, { file: { path: '/site.yml', text: source }, start: 0, end: source.length });
}

/** The error that `work` ends in, which must be one of ours. */
export function failure(work: () => unknown): RunnerError {
  try {
    work();
  } catch (error) {
    if (error instanceof RunnerError) return error;
    throw error;
  }
  throw new Error('it did not fail');
}

/** The text that a problem points at. */
export function marked({ at }: Pick<Problem, 'at'>): string | undefined {
  return at?.file.text.slice(at.start, at.end);
}
