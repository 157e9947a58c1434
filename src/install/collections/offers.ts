// Which versions of a collection are on offer, and in what order of preference.
import type { GalaxyServer } from '../galaxy/api.ts';
import { isForced, onBehalfOf, type Job } from '../job.ts';
import { compareVersions, isPrerelease, isVersion } from '../versions.ts';
import type { Need } from './resolve.ts';
import { galaxySource, installedSource, type Source } from './sources.ts';

const VERSIONS_SHOWN = 10;

export class Offers {
  /** Collections that came from git, an archive or a folder. No other version of them is considered. */
  readonly fetched = new Map<string, Source>();
  /** The server that a requirement names for a collection. */
  readonly servers = new Map<string, string | undefined>();
  private readonly published = new Map<string, Source[]>();

  constructor(private readonly job: Job) {}

  /** Yields the versions that meet the constraints, best first. A server is asked only if the installed version will not do. */
  async *of(name: string, needs: readonly Need[]): AsyncGenerator<Source> {
    const fits = ({ version }: Source): boolean => needs.every(({ range }) => range.allows(version));
    const fetched = this.fetched.get(name);
    if (fetched) return yield* [fetched].filter(fits);

    const isListed = needs.some(({ by }) => by === undefined);
    const present = isForced(this.job, isListed) ? undefined : installedSource(name, this.job);
    const installed = present && fits(present) ? present : undefined;
    if (installed && !this.job.upgrade) yield installed;

    const isPinned = needs.some(({ range }) => range.isPinned);
    const published = (await onBehalfOf(needs[0]!.at, () => this.publishedOf(name))).filter(
      (source) => fits(source) && (isPinned || !isPrerelease(source.version)) && source.version !== installed?.version,
    );
    if (!installed || !this.job.upgrade) return yield* published;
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

  private async publishedOf(name: string): Promise<Source[]> {
    if (!this.published.has(name)) {
      const found = new Map<string, Source>();
      for (const server of this.serversOf(name)) {
        for (const version of await server.collectionVersions(name)) {
          if (!found.has(version)) found.set(version, galaxySource(server, name, version, this.job));
        }
      }
      this.published.set(name, [...found.values()].sort(newestFirst));
    }
    return this.published.get(name)!;
  }

  private serversOf(name: string): GalaxyServer[] {
    return this.job.servers.list(this.servers.get(name));
  }
}

function newestFirst(left: Source, right: Source): number {
  return compareVersions(right.version, left.version);
}
