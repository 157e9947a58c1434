// Decides whether a filter, test or lookup is native, bridged or missing, from files alone.
import { PluginPaths } from '../../bridge/names/plugin-paths.ts';
import { isBuiltin, qualified, withoutLegacy } from '../../bridge/names/qualified.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { splitQualified } from '../../project/collections.ts';
import { roleChain, type Context } from '../../project/model.ts';
import type { Project } from '../../project/project.ts';
import type { PluginKind } from '../../template/plugins.ts';
import { remember } from '../../values/remember.ts';

export type PluginSupport =
  | { readonly by: 'native' | 'bridge' }
  /** `lacks` is what has to be installed. */
  | { readonly by: 'missing'; readonly lacks: readonly string[] };

const LISTS_ITS_NAMES = /def (?:filters|tests)\(.*\n[^]*?(?:return|=) \{\s*['"]/;

export class PluginProviders {
  private readonly foreign = new Map<string, PluginSupport | undefined>();
  private readonly pluginPaths: PluginPaths;

  constructor(private readonly project: Project) {
    this.pluginPaths = new PluginPaths(project.settings, () => {});
  }

  /** Undefined if nothing could provide it. */
  find(kind: PluginKind, name: string, context: Context): PluginSupport | undefined {
    if (this.project.plugins.find(kind, name)) return { by: 'native' };
    this.addBeside(context);
    return remember(this.foreign, `${this.pluginPaths.version} ${kind} ${name}`, () => this.findForeign(kind, name));
  }

  /** Whether one of the project's Python files computes the names of its plugins, so that they cannot be read from its text. */
  hasComputedNames(kind: PluginKind): boolean {
    const computesNames = (path: string): boolean =>
      /def (?:filters|tests)\(/.test(this.pluginPaths.sourceOf(path)) &&
      !LISTS_ITS_NAMES.test(this.pluginPaths.sourceOf(path));
    return kind !== 'lookup' && this.pluginPaths.ownPaths(kind).some(computesNames);
  }

  private findForeign(kind: PluginKind, name: string): PluginSupport | undefined {
    const short = withoutLegacy(name);
    const lacks = this.isInProject(kind, short) ? this.pluginPaths.lacksCore : this.lacksFromCollection(kind, short);
    return lacks && (lacks.length > 0 ? { by: 'missing', lacks } : { by: 'bridge' });
  }

  addBeside({ playbookFolder, role }: Context): void {
    for (const folder of [playbookFolder, ...roleChain(role).map(({ path }) => path)])
      this.pluginPaths.addBeside(folder);
  }

  /** One Python file may define many filters. Without running it, a name in quotes is the best sign. */
  private isInProject(kind: PluginKind, name: string): boolean {
    if (kind === 'lookup') return this.pluginPaths.ownFiles(kind).has(name);
    const sign = new RegExp(`['"]${name.replace(/\W/g, '.')}['"]|\\bdef ${name.replace(/\W/g, '.')}\\(`);
    if (this.pluginPaths.ownPaths(kind).some((path) => sign.test(this.pluginPaths.sourceOf(path)))) return true;
    const looksMisspelt = (): boolean => didYouMean(name, this.project.plugins.names(kind)) !== undefined;
    return this.hasComputedNames(kind) && !name.includes('.') && !looksMisspelt();
  }

  private lacksFromCollection(kind: PluginKind, name: string): readonly string[] | undefined {
    const resolved = this.pluginPaths.follow(kind, qualified(name));
    // Every ansible.builtin plugin is native, so an unknown short name is a mistake unless it redirects to a collection.
    if (isBuiltin(resolved.name) || resolved.removed !== undefined || !splitQualified(resolved.name)) return undefined;
    if (kind === 'lookup' && !resolved.lacks && resolved.path === undefined) return undefined;
    return resolved.lacks ?? this.pluginPaths.lacksCore;
  }
}
