// Which versions of a collection are on offer, and in what order of preference.
import { RunnerError } from '../../errors/error.ts';
import type { GalaxyServer } from '../galaxy/api.ts';
import { isForced, withRequirementSpan, type InstallContext } from '../context.ts';
import { compareVersions, isPrerelease, isVersion } from '../versions.ts';
import type { Constraint } from './resolve.ts';
import { galaxySource, installedSource, type CollectionSource } from './sources.ts';

const VERSIONS_SHOWN = 10;

export class AvailableVersions {
  /** Collections that came from git, an archive or a folder. No other version of them is considered. */
  readonly fetched = new Map<string, CollectionSource>();
  /** The server that a requirement names for a collection. */
  readonly servers = new Map<string, string | undefined>();
  private readonly published = new Map<string, CollectionSource[]>();

  constructor(private readonly context: InstallContext) {}

  /** Yields the versions that meet the constraints, best first. A server is asked only if the installed version will not do. */
  async *of(name: string, constraints: readonly Constraint[]): AsyncGenerator<CollectionSource> {
    const fits = ({ version }: CollectionSource): boolean => constraints.every(({ range }) => range.allows(version));
    const fetched = this.fetched.get(name);
    if (fetched) return yield* [fetched].filter(fits);

    const isListed = constraints.some(({ by }) => by === undefined);
    const present = isForced(this.context, isListed) ? undefined : installedSource(name, this.context);
    const installed = present && fits(present) ? present : undefined;
    if (installed && !this.context.upgrade) yield installed;

    const takesAny = this.context.pre === true || constraints.some(({ range }) => range.isPinned);
    const published = (await withRequirementSpan(constraints[0]!.at, () => this.publishedOf(name))).filter(
      (source) => fits(source) && (takesAny || !isPrerelease(source.version)) && source.version !== installed?.version,
    );
    if (!installed || !this.context.upgrade) return yield* published;
    yield* isVersion(installed.version) ? [installed, ...published].sort(newestFirst) : [installed, ...published];
  }

  explain(name: string): string {
    const fetched = this.fetched.get(name);
    if (fetched) return `The source that is listed for it has ${fetched.version}.`;
    const versions = (this.published.get(name) ?? []).map(({ version }) => version);
    const labels = this.serversOf(name).map(({ label }) => label);
    if (versions.length === 0) return `There is no such collection on ${labels.join(' or ')}.`;
    const more = versions.length > VERSIONS_SHOWN ? ', and older ones' : '';
    return `Its versions are ${versions.slice(0, VERSIONS_SHOWN).join(', ')}${more}.`;
  }

  private async publishedOf(name: string): Promise<CollectionSource[]> {
    if (!this.published.has(name)) {
      const found = new Map<string, CollectionSource>();
      const failures = new Map<GalaxyServer, RunnerError>();
      for (const server of this.serversOf(name)) {
        const versions = await server.collectionVersions(name).catch((error: unknown) => {
          if (!(error instanceof RunnerError) || this.context.signal.aborted) throw error;
          failures.set(server, error);
          return [];
        });
        for (const version of versions) {
          if (!found.has(version)) found.set(version, galaxySource(server, name, version, this.context));
        }
      }
      for (const [{ label }, error] of failures) {
        if (found.size === 0) throw error;
        this.context.warn({ code: 'server-skipped', message: `${label} is passed over for ${name}: ${error.message}` });
      }
      this.published.set(name, [...found.values()].sort(newestFirst));
    }
    return this.published.get(name)!;
  }

  private serversOf(name: string): GalaxyServer[] {
    return this.context.servers.list(this.servers.get(name));
  }
}

function newestFirst(left: CollectionSource, right: CollectionSource): number {
  return compareVersions(right.version, left.version);
}
