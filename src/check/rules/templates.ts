// Templates in values and in files: their syntax, and the filters, tests, lookups and other files that they name.
import { resultOrError, RunnerError } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { findFile } from '../../files/search.ts';
import type { Context, Written } from '../../project/model.ts';
import { installHint } from '../../project/modules/missing.ts';
import { oneOrMany } from '../../project/written.ts';
import type { Level } from '../../report/problem.ts';
import { analyse, type Analysis, type Use } from '../../template/analyse.ts';
import type { PluginKind } from '../../template/plugins.ts';
import { findIncluded, includedNotFound, includeFolders } from '../../template/runtime/includes.ts';
import { findPlugin } from '../../template/runtime/plugin-calls.ts';
import { DEFAULT_OPTIONS, readHeader, type Options } from '../../template/syntax/options.ts';
import { Template } from '../../values/markers.ts';
import { remember } from '../../values/remember.ts';
import type { Value } from '../../values/value.ts';
import type { SupportCounter } from '../support.ts';
import type { ProjectScan } from '../scan/state.ts';
import { templatesIn } from '../values.ts';
import { PluginProviders } from './plugins.ts';

/** The context in which a template is rendered, and the level at which its mistakes are reported. */
export interface UseSite {
  readonly context: Context;
  readonly level: Level;
  /** The task whose plugin use is counted for this template. */
  readonly taskAt?: Span | undefined;
}

type Kind = Parameters<typeof analyse>[1];

/** Matches only a `template` lookup with a literal name and no options, since options could change the syntax. */
const TEMPLATE_LOOKUP =
  /\b(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?template['"]\s*,\s*['"]([^'"{]+)['"]\s*\)/g;

/** Each method checks templates, and returns the variables that they read. */
export class TemplateRules {
  readonly providers: PluginProviders;
  /** The parsed templates, by file, then by text, then by kind and position. */
  private readonly analyses = new Map<string | undefined, Map<string, Map<string, Analysis | RunnerError>>>();
  /** Templates that use only native plugins, and so need not be checked again. */
  private readonly allNative = new WeakSet<Analysis>();

  constructor(
    private readonly scan: ProjectScan,
    private readonly support: SupportCounter,
  ) {
    this.providers = new PluginProviders(scan.project);
  }

  /** Every template in a value, however deep. */
  value(value: Value, site: UseSite): Use[] {
    return [...templatesIn(value)].flatMap((template) => this.inline(template, 'value', site));
  }

  /** An expression or a list of them, as in `when`. */
  conditions(written: Written | undefined, site: UseSite): Use[] {
    return oneOrMany(written).flatMap(({ value, at }) => {
      if (value instanceof Template) return this.inline(value, 'expression', site);
      return typeof value === 'string' && value.trim() !== ''
        ? this.inline(new Template(value, at), 'expression', site)
        : [];
    });
  }

  file(path: string, site: UseSite, options = DEFAULT_OPTIONS): Use[] {
    const { findings, project } = this.scan;
    const file = findings.attempt(site.level, site.taskAt, () => project.files.source(path));
    const analysis = file && this.check(file, 'file', site, options);
    if (!analysis) return [];
    const inner = readHeader({ source: file.text }, options).options;
    this.follow(analysis, includeFolders(site.context.searchPath, path), site, inner, new Set([path]));
    return analysis.variables;
  }

  /** Checks that a filter, test or lookup exists. Returns whether it is native. */
  plugin(kind: PluginKind, { name, at, guarded }: Omit<Use, 'optional'>, { context, level, taskAt }: UseSite): boolean {
    const { findings, project } = this.scan;
    const pluginSupport = findings.attempt(level, at, () => this.providers.find(kind, name, context));
    if (pluginSupport?.by === 'native') return true;
    if (!pluginSupport) {
      // A plugin inside a conditional branch may be meant for another release of Ansible, so it is only a warning.
      const isSure = !guarded && !this.providers.hasComputedNames(kind);
      findings.attempt(isSure ? level : 'warning', at, () => findPlugin(project.plugins, kind, name));
      return false;
    }
    if (pluginSupport.by === 'missing' && !this.support.lacks(`${kind} ${name}`)) {
      const message = `the ${kind} "${name}" is not available`;
      findings.add('warning', { code: `missing-${kind}`, message, at, hint: installHint(pluginSupport.lacks) });
    }
    this.support.count(taskAt, pluginSupport.by, `${kind} ${name}`);
    return false;
  }

  private inline(template: Template, kind: Kind, site: UseSite): Use[] {
    const analysis = this.check(template, kind, site);
    for (const [, name] of analysis?.lookups.length ? template.source.matchAll(TEMPLATE_LOOKUP) : []) {
      const path = findFile(site.context.searchPath, 'templates', name!);
      // The file's variables are not reported, because the lookup may be in a branch that is never taken.
      if (path !== undefined) this.file(path, site);
    }
    return analysis?.variables ?? [];
  }

  /** An included file sees what its includer sets, so its variables are not reported. */
  private follow(
    { includes }: Analysis,
    folders: readonly string[],
    site: UseSite,
    options: Options,
    seen: Set<string>,
  ): void {
    const { findings, project } = this.scan;
    for (const { name, at, guarded } of includes) {
      const level = guarded ? 'warning' : site.level;
      const file = findings.attempt(level, at, () => {
        const found = findIncluded(name, folders, project.files);
        return found || guarded ? found?.at?.file : includedNotFound(name, folders);
      });
      if (!file || seen.has(file.path)) continue;
      const analysis = this.check(file, 'included', site, options);
      if (analysis) this.follow(analysis, folders, { ...site, level }, options, seen.add(file.path));
    }
  }

  private check(source: Template | SourceFile, kind: Kind, site: UseSite, options?: Options): Analysis | undefined {
    const analysis = this.analysed(source, kind, options);
    if (analysis instanceof RunnerError) {
      this.scan.findings.report(site.level, analysis);
      if (site.level === 'error') this.support.count(site.taskAt, 'missing');
      return undefined;
    }
    if (this.allNative.has(analysis)) return analysis;
    const areNative = [
      ...analysis.filters.map((use) => this.plugin('filter', use, site)),
      ...analysis.tests.map((use) => this.plugin('test', use, site)),
      ...analysis.lookups.map((use) => this.plugin('lookup', use, site)),
    ];
    if (areNative.every(Boolean)) this.allNative.add(analysis);
    return analysis;
  }

  private analysed(source: Template | SourceFile, kind: Kind, options?: Options): Analysis | RunnerError {
    const isInline = source instanceof Template;
    // Looking up the texts themselves is quick, where a key joined from them would be hashed anew each time.
    const ofFile = remember(this.analyses, isInline ? source.at?.file.path : source.path, () => new Map());
    const ofText = remember(ofFile, isInline ? source.source : '', () => new Map());
    return remember(ofText, `${kind} ${isInline ? source.at?.start : JSON.stringify(options)}`, () =>
      resultOrError(() => analyse(source, kind, options)),
    );
  }
}
