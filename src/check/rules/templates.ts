// Templates in values and in files: their syntax, and the filters, tests, lookups and other files that they name.
import { RunnerError } from '../../errors/error.ts';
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
import type { Account } from '../account.ts';
import type { Survey } from '../survey/place.ts';
import { templatesIn } from '../values.ts';
import { Providers } from './plugins.ts';

/** The context in which a template is rendered, and the level at which its mistakes are reported. */
export interface User {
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
  readonly providers: Providers;
  /** The parsed templates, by file, then by text, then by kind and position. */
  private readonly analyses = new Map<string | undefined, Map<string, Map<string, Analysis | RunnerError>>>();
  /** Templates that use only native plugins, and so need not be checked again. */
  private readonly sound = new WeakSet<Analysis>();

  constructor(
    private readonly survey: Survey,
    private readonly account: Account,
  ) {
    this.providers = new Providers(survey.project);
  }

  /** Every template in a value, however deep. */
  value(value: Value, user: User): Use[] {
    return [...templatesIn(value)].flatMap((template) => this.inline(template, 'value', user));
  }

  /** An expression or a list of them, as in `when`. */
  conditions(written: Written | undefined, user: User): Use[] {
    return oneOrMany(written).flatMap(({ value, at }) => {
      if (value instanceof Template) return this.inline(value, 'expression', user);
      return typeof value === 'string' && value.trim() !== ''
        ? this.inline(new Template(value, at), 'expression', user)
        : [];
    });
  }

  file(path: string, user: User, options = DEFAULT_OPTIONS): Use[] {
    const { findings, project } = this.survey;
    const file = findings.attempt(user.level, user.taskAt, () => project.files.source(path));
    const analysis = file && this.check(file, 'file', user, options);
    if (!analysis) return [];
    const inner = readHeader({ source: file.text }, options).options;
    this.follow(analysis, includeFolders(user.context.searchPath, path), user, inner, new Set([path]));
    return analysis.variables;
  }

  /** Checks that a filter, test or lookup exists. Returns whether it is native. */
  plugin(kind: PluginKind, { name, at, guarded }: Omit<Use, 'optional'>, { context, level, taskAt }: User): boolean {
    const { findings, project } = this.survey;
    const provision = findings.attempt(level, at, () => this.providers.find(kind, name, context));
    if (provision?.by === 'native') return true;
    if (!provision) {
      // A plugin inside a conditional branch may be meant for another release of Ansible, so it is only a warning.
      const isSure = !guarded && !this.providers.hasOpaque(kind);
      findings.attempt(isSure ? level : 'warning', at, () => findPlugin(project.plugins, kind, name));
      return false;
    }
    if (provision.by === 'missing' && !this.account.lacks(`${kind} ${name}`)) {
      const message = `the ${kind} "${name}" is not available`;
      findings.add('warning', { code: `missing-${kind}`, message, at, hint: installHint(provision.lacks) });
    }
    this.account.count(taskAt, provision.by, `${kind} ${name}`);
    return false;
  }

  private inline(template: Template, kind: Kind, user: User): Use[] {
    const analysis = this.check(template, kind, user);
    for (const [, name] of analysis?.lookups.length ? template.source.matchAll(TEMPLATE_LOOKUP) : []) {
      const path = findFile(user.context.searchPath, 'templates', name!);
      // The file's variables are not reported, because the lookup may be in a branch that is never taken.
      if (path !== undefined) this.file(path, user);
    }
    return analysis?.variables ?? [];
  }

  /** An included file sees what its includer sets, so its variables are not reported. */
  private follow(
    { includes }: Analysis,
    folders: readonly string[],
    user: User,
    options: Options,
    seen: Set<string>,
  ): void {
    const { findings, project } = this.survey;
    for (const { name, at, guarded } of includes) {
      const level = guarded ? 'warning' : user.level;
      const file = findings.attempt(level, at, () => {
        const found = findIncluded(name, folders, project.files);
        return found || guarded ? found?.at?.file : includedNotFound(name, folders);
      });
      if (!file || seen.has(file.path)) continue;
      const analysis = this.check(file, 'included', user, options);
      if (analysis) this.follow(analysis, folders, { ...user, level }, options, seen.add(file.path));
    }
  }

  private check(source: Template | SourceFile, kind: Kind, user: User, options?: Options): Analysis | undefined {
    const analysis = this.analysed(source, kind, options);
    if (analysis instanceof RunnerError) {
      this.survey.findings.report(user.level, analysis);
      if (user.level === 'error') this.account.count(user.taskAt, 'missing');
      return undefined;
    }
    if (this.sound.has(analysis)) return analysis;
    const areNative = [
      ...analysis.filters.map((use) => this.plugin('filter', use, user)),
      ...analysis.tests.map((use) => this.plugin('test', use, user)),
      ...analysis.lookups.map((use) => this.plugin('lookup', use, user)),
    ];
    if (areNative.every(Boolean)) this.sound.add(analysis);
    return analysis;
  }

  private analysed(source: Template | SourceFile, kind: Kind, options?: Options): Analysis | RunnerError {
    const isInline = source instanceof Template;
    // Looking up the texts themselves is quick, where a key joined from them would be hashed anew each time.
    const ofFile = remember(this.analyses, isInline ? source.at?.file.path : source.path, () => new Map());
    const ofText = remember(ofFile, isInline ? source.source : '', () => new Map());
    return remember(ofText, `${kind} ${isInline ? source.at?.start : JSON.stringify(options)}`, () => {
      try {
        return analyse(source, kind, options);
      } catch (error) {
        if (error instanceof RunnerError) return error;
        throw error;
      }
    });
  }
}
