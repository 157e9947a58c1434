// Decides whether a filter, test or lookup is native, bridged or missing, from files alone.
import { Shelves } from '../../bridge/names/shelves.ts';
import { isBuiltin, qualified, withoutLegacy } from '../../bridge/names/spelling.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { splitQualified } from '../../project/collections.ts';
import { roleChain, type Context } from '../../project/model.ts';
import type { Project } from '../../project/project.ts';
import type { PluginKind } from '../../template/plugins.ts';
import { remember } from '../../values/remember.ts';

export type Provision =
  | { readonly by: 'native' | 'bridge' }
  /** `lacks` is what has to be installed. */
  | { readonly by: 'missing'; readonly lacks: readonly string[] };

const LISTS_ITS_NAMES = /def (?:filters|tests)\(.*\n[^]*?(?:return|=) \{\s*['"]/;

export class Providers {
  private readonly foreign = new Map<string, Provision | undefined>();
  private readonly shelves: Shelves;

  constructor(private readonly project: Project) {
    this.shelves = new Shelves(project.settings, () => {});
  }

  /** Undefined if nothing could provide it. */
  find(kind: PluginKind, name: string, context: Context): Provision | undefined {
    if (this.project.plugins.find(kind, name)) return { by: 'native' };
    this.addBeside(context);
    return remember(this.foreign, `${this.shelves.version} ${kind} ${name}`, () => this.findForeign(kind, name));
  }

  /** Whether one of the project's Python files computes the names of its plugins, so that they cannot be read from its text. */
  hasOpaque(kind: PluginKind): boolean {
    const isOpaque = (path: string): boolean =>
      /def (?:filters|tests)\(/.test(this.shelves.sourceOf(path)) && !LISTS_ITS_NAMES.test(this.shelves.sourceOf(path));
    return kind !== 'lookup' && this.shelves.ownPaths(kind).some(isOpaque);
  }

  private findForeign(kind: PluginKind, name: string): Provision | undefined {
    const short = withoutLegacy(name);
    const lacks = this.isProjects(kind, short) ? this.shelves.lacksCore : this.lacksFromCollection(kind, short);
    return lacks && (lacks.length > 0 ? { by: 'missing', lacks } : { by: 'bridge' });
  }

  addBeside({ playbookFolder, role }: Context): void {
    for (const folder of [playbookFolder, ...roleChain(role).map(({ path }) => path)]) this.shelves.addBeside(folder);
  }

  /** One Python file may define many filters. Without running it, a name in quotes is the best sign. */
  private isProjects(kind: PluginKind, name: string): boolean {
    if (kind === 'lookup') return this.shelves.ownFiles(kind).has(name);
    const sign = new RegExp(`['"]${name.replace(/\W/g, '.')}['"]|\\bdef ${name.replace(/\W/g, '.')}\\(`);
    if (this.shelves.ownPaths(kind).some((path) => sign.test(this.shelves.sourceOf(path)))) return true;
    const looksMisspelt = (): boolean => didYouMean(name, this.project.plugins.names(kind)) !== undefined;
    return this.hasOpaque(kind) && !name.includes('.') && !looksMisspelt();
  }

  private lacksFromCollection(kind: PluginKind, name: string): readonly string[] | undefined {
    const place = this.shelves.follow(kind, qualified(name));
    // Every ansible.builtin plugin is native, so an unknown short name is a mistake unless it redirects to a collection.
    if (isBuiltin(place.name) || place.removed !== undefined || !splitQualified(place.name)) return undefined;
    if (kind === 'lookup' && !place.lacks && place.path === undefined) return undefined;
    return place.lacks ?? this.shelves.lacksCore;
  }
}
