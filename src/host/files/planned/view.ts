// Answers the questions of `inspectFile` about a host as it would be.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { encodeUtf8 } from '../../../text/stray-bytes.ts';
import { remember } from '../../../values/remember.ts';
import type { Reader } from '../../host.ts';
import { MAX_DIFF_BYTES, type Flags } from '../batch.ts';
import type { Depth, PathStatus } from '../survey.ts';
import type { Algorithm } from '../tools.ts';
import { doubted, statOf, type Entry } from './entry.ts';
import { filesOf } from './model.ts';
import { isScratch, plannedTree, realEntry, type ResolvedPath, type PlannedTree } from './tree.ts';

/** Undefined outside a plan, for runner's own temporary files, and while no planned change bears on the machine's files. */
export async function plannedView(host: Reader, path: string): Promise<PlannedView | undefined> {
  const { forecast } = host;
  if (!forecast || isScratch(await host.account(), path)) return undefined;
  forecast.hasRead = true;
  const files = filesOf(forecast);
  await files.ready;
  if (files.isEmpty && forecast.machine.doubtfulNames.size === 0) return undefined;
  return new PlannedView(await plannedTree(host, forecast));
}

/** Where a program on the host finds a file's content. In a plan that may be another path, or none if it is yet to be written. */
export async function contentPath(host: Reader, path: string): Promise<string | undefined> {
  const view = await plannedView(host, path);
  if (!view) return path;
  const { source } = (await view.tree.find(path, true)).entry;
  return source && 'hostPath' in source ? source.hostPath : undefined;
}

/** For one inspection. Each question goes to the real host at once, so that an untouched path costs no further round trip. */
class PlannedView {
  private readonly places = new Map<string, Promise<readonly [own: ResolvedPath, reached: ResolvedPath]>>();

  constructor(readonly tree: PlannedTree) {}

  async sight(path: string, depth: Depth): Promise<PathStatus> {
    const { tree } = this;
    const early = this.ahead(path, () => tree.batch.sight(path, depth));
    const [own, reached] = await this.placesOf(path, early);
    const [above, real] = await Promise.all([this.nearestAbove(path), early]);
    const described = depth.follow ? reached : own;
    const { stat } = reached.entry;
    const access = tree.testsOf(reached.entry);
    const isSummed = depth.algorithm && described.entry.stat?.kind === 'file' && access.includes('r');
    const sum = isSummed ? await this.checksum(reached, depth.algorithm, real) : undefined;
    let { entry } = described;
    const kindUnknown = reached.entry.unknown?.kind;
    if (kindUnknown) entry = doubted(entry, kindUnknown);
    if (await this.lacksContent(reached.entry, isSummed === true))
      entry = doubted(entry, entry.unknown!.inode!, ['content']);
    return {
      tests: stat ? `e${access}${stat.kind === 'directory' ? 'd' : ''}` : '',
      missingFolders: above.missing,
      ancestorTests: above.tests + (this.hasSelinux(real) ? 's' : ''),
      stat: statOf(own.entry),
      target: own.entry.target,
      resolved: reached.path,
      followed: statOf(reached.entry),
      checksum: sum,
      unknown: entry.unknown,
    };
  }

  async read(path: string, forDiff: boolean): Promise<Buffer | undefined> {
    const { tree } = this;
    const early = this.ahead(path, () => tree.batch.read(path, forDiff));
    const [, place] = await this.placesOf(path);
    const { stat, source } = place.entry;
    if (stat?.kind !== 'file') return undefined;
    if (source && 'hostPath' in source)
      return early && isAsOnHost(place) ? early : tree.batch.read(source.hostPath, forDiff);
    if (forDiff && stat.size > MAX_DIFF_BYTES) return undefined;
    if (source && 'localPath' in source) return readFile(encodeUtf8(source.localPath));
    const bytes = typeof source === 'function' ? await source(tree.host) : source;
    if (!bytes && source && !forDiff) tree.forecast.doubtFile(path, place.entry.unknown!.inode!);
    return bytes ?? Buffer.alloc(0);
  }

  async flags(path: string): Promise<Flags | undefined> {
    const early = this.ahead(path, () => this.tree.batch.flags(path));
    const [, { path: real, entry, isRedirected }] = await this.placesOf(path);
    if (!entry.stat) return undefined;
    if (entry.flags !== undefined) return { letters: entry.flags, version: '' };
    return early && !isRedirected ? early : this.tree.batch.flags(real);
  }

  /** The answer may turn out not to be needed, and then neither is its failure. */
  private ahead<Answer>(path: string, ask: () => Promise<Answer>): Promise<Answer> | undefined {
    const { files, account } = this.tree;
    if (files.seen.has(`selinux ${account.uid}`) && files.hides(this.tree.absolute(path))) return undefined;
    const answer = ask();
    answer.catch(() => {});
    return answer;
  }

  private hasSelinux(real: PathStatus | undefined): boolean {
    const { files, account } = this.tree;
    const known = remember(files.seen, `selinux ${account.uid}`, () => ({ tests: real!.ancestorTests }));
    return known.tests!.includes('s');
  }

  private placesOf(path: string, status?: Promise<PathStatus>): Promise<readonly [ResolvedPath, ResolvedPath]> {
    return remember(this.places, path, async () => {
      const real = status?.then((found) => realEntry(path, found));
      real?.catch(() => {});
      const own = await this.tree.find(path, false, real);
      return [own, own.entry.target === undefined ? own : await this.tree.find(path, true, real)] as const;
    });
  }

  private async nearestAbove(path: string): Promise<{ missing: number; tests: string }> {
    let folder = this.tree.absolute(path).replace(/(?<=.)\/+$/s, '');
    for (let missing = 0; ; missing++) {
      folder = folder.slice(0, folder.lastIndexOf('/'));
      const { entry } = await this.tree.find(folder || '/', true);
      if (!entry.stat && folder) continue;
      const { kind, mode = 0 } = entry.stat ?? {};
      return {
        missing,
        tests: `${kind === 'directory' ? 'd' : ''}${this.tree.testsOf(entry)}${mode & 0o2000 ? 'g' : ''}`,
      };
    }
  }

  private async lacksContent({ source }: Entry, isNeeded: boolean): Promise<boolean> {
    return isNeeded && typeof source === 'function' && !(await source(this.tree.host));
  }

  private async checksum(place: ResolvedPath, algorithm: Algorithm, real?: PathStatus): Promise<string | undefined> {
    const { source, unknown } = place.entry;
    if (!source || unknown?.content) return undefined;
    if ('hostPath' in source) {
      if (real && isAsOnHost(place)) return real.checksum;
      return (await this.tree.batch.sight(source.hostPath, { follow: false, algorithm })).checksum;
    }
    const sum = createHash(algorithm);
    if ('localPath' in source) {
      if (algorithm === 'sha1') return source.checksum;
      for await (const chunk of createReadStream(encodeUtf8(source.localPath))) sum.update(chunk as Buffer);
      return sum.digest('hex');
    }
    const bytes = typeof source === 'function' ? await source(this.tree.host) : source;
    return bytes && sum.update(bytes).digest('hex');
  }
}

/** Whether the real host gives the same bytes for the path that led here. */
function isAsOnHost({ path, entry: { source }, isRedirected }: ResolvedPath): boolean {
  return !isRedirected && !!source && 'hostPath' in source && source.hostPath === path;
}
