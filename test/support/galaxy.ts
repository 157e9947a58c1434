// A Galaxy server on 127.0.0.1, with API version 1 for roles and 3 for collections, and the archives that it serves.
import { createHash } from 'node:crypto';
import type http from 'node:http';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import { serve } from './serve.ts';

export type Member = HeaderData & { path: string; text?: string };
type Texts = Record<string, string>;

/** A .tar.gz of exactly these members, however wrong they are. */
export function tarball(members: readonly Member[]): Buffer {
  const blocks = members.flatMap(({ text = '', ...fields }) => {
    const size = Buffer.byteLength(text);
    const [header, body] = [Buffer.alloc(512), Buffer.alloc(Math.ceil(size / 512) * 512)];
    new Header({ type: 'File', mode: 0o644, mtime: new Date(1e12), size, ...fields }).encode(header);
    body.write(text);
    return [header, body];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

function membersOf(files: Texts, folder = ''): Member[] {
  return Object.entries(files).map(([name, text]) => ({ path: folder + name, text }));
}

function foldersAbove(file: string): string[] {
  return Array.from(file.matchAll(/\//g), ({ index }) => file.slice(0, index));
}

function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** In a top folder, as GitHub makes them. */
export function roleArchive(files: Texts = {}, more: Member[] = []): Buffer {
  return tarball([...membersOf({ 'meta/main.yml': 'dependencies: []\n', ...files }, 'top/'), ...more]);
}

/** `unlisted` files are added, or replace others, after FILES.json is made. */
export function collectionArchive(
  fullName: string,
  version: string,
  dependencies: Texts = {},
  files: Texts = {},
  unlisted: Texts = {},
): Buffer {
  const [namespace, name] = fullName.split('.');
  const fileEntry = (file: string, text: string) => ({
    name: file,
    ftype: 'file',
    chksum_type: 'sha256',
    chksum_sha256: sha256(text),
    format: 1,
  });
  const folders = [...new Set(Object.keys(files).flatMap(foldersAbove))];
  const entries = [
    ...folders.map((folder) => ({ name: folder, ftype: 'dir', format: 1 })),
    ...Object.entries(files).map(([file, text]) => fileEntry(file, text)),
  ];
  const listing = JSON.stringify({ files: entries, format: 1 });
  const manifest = JSON.stringify({
    collection_info: { namespace, name, version, dependencies },
    file_manifest_file: fileEntry('FILES.json', listing),
    format: 1,
  });
  return tarball([
    ...folders.map((path): Member => ({ path, type: 'Directory', mode: 0o755 })),
    ...membersOf({ 'MANIFEST.json': manifest, 'FILES.json': listing, ...files, ...unlisted }),
  ]);
}

const PAGE_SIZE = 2;

export class Galaxy {
  url = '';
  readonly requests: { path: string; authorization: string | undefined }[] = [];
  /** By path: an archive, JSON, or a listener that answers by itself. */
  readonly routes = new Map<string, Buffer | object | http.RequestListener>([
    ['/api/', { available_versions: { v1: 'v1/', v3: 'v3/' } }],
  ]);
  readonly #lists = new Map<string, object[]>();
  readonly #roleIds = new Map<string, number>();
  #authorization: string | undefined;

  /** With `authorization`, it refuses every request that lacks that header. */
  static async start(authorization?: string): Promise<Galaxy> {
    const galaxy = new Galaxy();
    galaxy.#authorization = authorization;
    galaxy.url = await serve((request, response) => galaxy.#answer(request, response));
    return galaxy;
  }

  addRole(name: string, version: string, archive = roleArchive({ VERSION: version })): this {
    const id = this.#roleIds.get(name) ?? this.#roleIds.size + 1;
    const path = `/archive/${name}-${version}.tar.gz`;
    this.#roleIds.set(name, id);
    this.routes.set(path, archive);
    return this.#list(`/api/v1/roles/${id}/versions/`, { name: version, download_url: this.url + path });
  }

  /** `fields` replace those of the version's description. */
  addCollection(
    fullName: string,
    version: string,
    dependencies: Texts = {},
    archive = collectionArchive(fullName, version, dependencies),
    fields = {},
  ): this {
    const [namespace, name] = fullName.split('.');
    const base = `/api/v3/collections/${namespace}/${name}/`;
    const [href, filename] = [`${base}versions/${version}/`, `${namespace}-${name}-${version}.tar.gz`];
    this.routes.set(`/download/${filename}`, archive);
    this.routes.set(base, { href: base, namespace, name, updated_at: '2026-01-01T00:00:00Z' });
    this.routes.set(href, {
      href,
      version,
      namespace: { name: namespace },
      collection: { name },
      download_url: `${this.url}/download/${filename}`,
      artifact: { filename, sha256: sha256(archive), size: archive.length },
      metadata: { dependencies },
      signatures: [],
      ...fields,
    });
    return this.#list(`${base}versions/`, { version, href });
  }

  #list(path: string, item: object): this {
    this.#lists.set(path, [...(this.#lists.get(path) ?? []), item]);
    return this;
  }

  #answer(request: http.IncomingMessage, response: http.ServerResponse): void {
    const url = new URL(request.url!, this.url);
    // ansible-galaxy leaves out the final slash of some paths.
    if (url.pathname.startsWith('/api')) url.pathname = url.pathname.replace(/\/?$/, '/');
    const { authorization } = request.headers;
    this.requests.push({ path: url.pathname, authorization });
    const found = this.routes.get(url.pathname) ?? this.#page(url);
    // Roles' archives stand for GitHub's, which take no token.
    const isOpen = !this.#authorization || url.pathname.startsWith('/archive/');
    if (!isOpen && authorization !== this.#authorization) response.writeHead(401).end('{}');
    else if (typeof found === 'function') found(request, response);
    else if (Buffer.isBuffer(found)) response.end(found);
    else response.writeHead(found ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(found ?? {}));
  }

  #page({ pathname, searchParams }: URL): object | undefined {
    if (pathname === '/api/v1/roles/') {
      const [owner, name] = [searchParams.get('owner__username'), searchParams.get('name')];
      const id = this.#roleIds.get(`${owner}.${name}`);
      return { results: id ? [{ id, name, github_user: owner, github_repo: name, github_branch: 'main' }] : [] };
    }
    const list = this.#lists.get(pathname);
    if (!list) return undefined;
    const offset = Number(searchParams.get('offset'));
    const items = list.slice(offset, offset + PAGE_SIZE);
    const next =
      offset + PAGE_SIZE < list.length ? `${pathname}?limit=${PAGE_SIZE}&offset=${offset + PAGE_SIZE}` : null;
    return pathname.startsWith('/api/v1/')
      ? { count: list.length, next_link: next, results: items }
      : { meta: { count: list.length }, links: { next }, data: items };
  }
}

const say = (message: string): string => `- name: ${message}\n  debug: { msg: ${message} }\n`;

/** A role and a collection, each with a dependency, and the files of a project that uses them. */
export function stockShop(galaxy: Galaxy): Texts {
  const needsBase = { 'acme.base': '>=1.0.0,<2.0.0' };
  for (const version of ['1.9.0', '1.10.0', '1.2.0']) {
    const files = { 'meta/main.yml': 'dependencies: [acme.common]\n', 'tasks/main.yml': say(`web ${version}`) };
    galaxy.addRole('acme.web', version, roleArchive(files));
  }
  galaxy.addRole('acme.common', '1.0.0', roleArchive({ 'tasks/main.yml': say('common') }));
  for (const version of ['1.0.0', '2.0.0', '1.4.0', '1.5.0-rc.1']) {
    galaxy.addCollection(
      'acme.base',
      version,
      {},
      collectionArchive('acme.base', version, {}, { 'roles/floor/tasks/main.yml': say(`floor ${version}`) }),
    );
  }
  const till = {
    'roles/till/meta/main.yml': 'dependencies: [acme.base.floor]\n',
    'roles/till/tasks/main.yml': say('till'),
  };
  galaxy.addCollection('acme.shop', '3.0.0', needsBase, collectionArchive('acme.shop', '3.0.0', needsBase, till));
  return {
    'ansible.cfg': `[galaxy]\nserver = ${galaxy.url}\n`,
    'requirements.yml': 'roles: [acme.web]\ncollections: [acme.shop]\n',
    'site.yml': '- hosts: all\n  gather_facts: false\n  roles: [acme.web, acme.shop.till]\n',
  };
}
