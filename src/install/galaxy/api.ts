// Galaxy's API: version 1 for roles, and version 3 for collections.
import { RunnerError } from '../../errors/error.ts';
import { HttpError, type Access, type Http } from '../http.ts';
import { COLLECTION_NAME } from '../requirements.ts';
import { webUrl, withoutLogin } from '../urls.ts';
import { isVersion } from '../versions.ts';
import { JsonReply } from './reply.ts';

const MAX_PAGES = 1000;

export interface GalaxyRole {
  readonly tags: readonly string[];
  readonly branch: string;
  archiveOf(version: string): URL;
}

export interface Release {
  /** The address of the server's API, and the server's own address for this release. */
  readonly server: string;
  readonly href: string;
  readonly archive: URL;
  readonly sha256: string;
  /** Ranges by collection. */
  readonly dependencies: ReadonlyMap<string, string>;
}

export class GalaxyServer {
  private root: Promise<JsonReply> | undefined;

  constructor(
    private readonly url: URL,
    private readonly access: Access,
    private readonly http: Http,
  ) {}

  get label(): string {
    return withoutLogin(this.url.href);
  }

  async findRole(owner: string, name: string): Promise<GalaxyRole | undefined> {
    const api = await this.api('v1');
    if (!api) return undefined;
    const query = new URLSearchParams({ owner__username: owner, name }).toString();
    const [role] = (await this.get(new URL(`roles/?${query}`, api))).at('results').items();
    if (!role) return undefined;
    const versions = await this.allPages(
      new URL(`roles/${encodeURIComponent(role.at('id').text())}/versions/?page_size=50`, api),
    );
    const archives = new Map(versions.map((one) => [one.at('name').text(), one.at('download_url').optionalText()]));
    const onGitHub = (version: string): string =>
      `https://github.com/${role.at('github_user').text()}/${role.at('github_repo').text()}/archive/${version}.tar.gz`;
    return {
      tags: [...archives.keys()],
      branch: role.at('github_branch').optionalText() ?? 'master',
      archiveOf: (version) => webUrl(archives.get(version) ?? onGitHub(version), api),
    };
  }

  /** The collection's versions. The list is empty if the server lacks the collection. */
  async collectionVersions(collection: string): Promise<string[]> {
    const api = await this.api('v3');
    try {
      const listed = api ? await this.allPages(new URL(`${versionsPath(collection)}?limit=100`, api)) : [];
      return listed.map((one) => one.at('version').text()).filter(isVersion);
    } catch (error) {
      if (error instanceof HttpError && error.status === 404) return [];
      throw error;
    }
  }

  async release(collection: string, version: string): Promise<Release> {
    const url = new URL(`${versionsPath(collection)}${version}/`, await this.api('v3'));
    const reply = await this.get(url);
    const needs = reply.at('metadata').at('dependencies');
    const dependencies = (needs.exists ? needs.keys() : []).map((name): [string, string] => [
      COLLECTION_NAME.test(name) ? name : needs.at(name).refuse("collection's name"),
      needs.at(name).optionalText() ?? '*',
    ]);
    return {
      server: withoutLogin((await this.root)!.url.href).replace(/\/$/, ''),
      href: withoutLogin(reply.at('href').optionalText() ?? url.href),
      archive: webUrl(reply.at('download_url').text(), url),
      sha256: reply.at('artifact').at('sha256').text(),
      dependencies: new Map(dependencies),
    };
  }

  /** Downloads to a file, and returns its SHA-256. */
  download(url: URL, file: string): Promise<string> {
    return this.http.download(url, this.access, file);
  }

  /** The URL of this version of the API, or undefined if the server does not offer it. */
  private async api(version: 'v1' | 'v3'): Promise<URL | undefined> {
    const offered = await (this.root ??= this.findRoot());
    const path = offered.at(version).optionalText();
    return path === undefined ? undefined : webUrl(path.replace(/\/*$/, '/'), offered.url);
  }

  /** Finds the API's root: the configured URL itself, or `api/` under it. */
  private async findRoot(): Promise<JsonReply> {
    const failures: RunnerError[] = [];
    for (const url of this.url.pathname.endsWith('/api/') ? [this.url] : [this.url, new URL('api/', this.url)]) {
      try {
        const offered = (await this.get(url)).at('available_versions');
        if (offered.exists) return offered;
      } catch (error) {
        if (!(error instanceof HttpError || (error instanceof RunnerError && error.code === 'not-json'))) throw error;
        if (error instanceof HttpError && error.status !== 404) failures.push(error);
      }
    }
    throw failures[0] ?? new RunnerError('bad-reply', `${this.label} is not a Galaxy server`);
  }

  private async allPages(first: URL): Promise<JsonReply[]> {
    const items: JsonReply[] = [];
    for (let url = first, count = 0; count < MAX_PAGES; count++) {
      const page = await this.get(url);
      items.push(...page.at(page.at('data').exists ? 'data' : 'results').items());
      const next = [page.at('links').at('next'), page.at('next_link'), page.at('next')].find((link) => link.exists);
      if (!next) return items;
      url = webUrl(next.text(), url);
    }
    throw new RunnerError('bad-reply', `${withoutLogin(first.href)} has more than ${MAX_PAGES} pages`);
  }

  private async get(url: URL): Promise<JsonReply> {
    return new JsonReply(await this.http.json(url, this.access), url);
  }
}

function versionsPath(collection: string): string {
  return `collections/${collection.replace('.', '/')}/versions/`;
}
