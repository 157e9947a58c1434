// The document from which the cluster's packages can be installed again.
import fs from 'node:fs/promises';
import { dirname, resolve as resolvePath } from 'node:path';
import { Data, defineOperation, fail, makeLocalFolder, type Cluster, type Fields } from 'playbook-runner';
import { resolve, showAssociations, type Associations } from './associations.ts';
import { pinEntries, type Finding } from './detection.ts';
import { FAMILIES, type HostFamily } from './family.ts';
import type { PackageList, Settings } from './settings.ts';

/** A file on the controller, with the text that it has and the text that it should have. */
interface Revision {
  readonly dest: string;
  readonly before: string;
  readonly after: string;
}

export interface Finalized extends Revision {
  readonly document: Fields;
}

interface Detected {
  /** Of the final nodes. */
  readonly families: ReadonlySet<HostFamily>;
  readonly associations: ReadonlyMap<HostFamily, Associations>;
  readonly findings: readonly Finding[];
}

export async function finalize(settings: Settings, known: Detected, cluster: Cluster<unknown>): Promise<Finalized> {
  const document = { services: { packages: finalSection(settings, known) } };
  const dest = resolvePath(cluster.playbookFolder, settings.dest);
  return { document, dest, before: await load(dest), after: Data.of(document).toYaml() };
}

export const writeDocument = defineOperation<Revision, void>({
  name: 'packages.document',
  resources: ({ dest }) => [`controller-file:${dest}`],
  diff: ({ dest, before, after }) => [{ subject: dest, before, after }],
  inverse: ({ dest }) => [{ subject: dest, irreversible: 'it is on the controller' }],
  // No task reads the document.
  foresee() {},
  async apply({ dest, after }) {
    if ((await load(dest)) === after) return;
    await save(dest, after).catch((error: Error) => fail(`Cannot write ${dest}: ${error.message}`));
  },
});

function load(dest: string): Promise<string> {
  return fs
    .readFile(dest, 'utf8')
    .catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? '' : fail(`Cannot read ${dest}: ${error.message}`),
    );
}

/** A failure leaves the old document whole. Its mode is kept, and a link to it. */
async function save(dest: string, text: string): Promise<void> {
  makeLocalFolder(dirname(dest));
  const old = await fs.stat(dest).catch(() => undefined);
  const target = old ? await fs.realpath(dest) : dest;
  const draft = `${target}.${crypto.randomUUID()}`;
  try {
    await fs.writeFile(draft, text, { flag: 'wx', flush: true, mode: old ? 0o600 : 0o666 });
    if (old && process.getuid?.() === 0) await fs.lchown(draft, old.uid, old.gid);
    if (old) await fs.chmod(draft, old.mode & 0o777);
    await fs.rename(draft, target);
  } finally {
    await fs.rm(draft, { force: true });
  }
}

function finalSection(settings: Settings, known: Detected): Fields {
  const { cache_versions, mandatory, install, upgrade, remove } = settings;
  return {
    cache_versions,
    mandatory,
    associations: new Map(familySections(settings, known).map(([family, own]) => [family, showAssociations(own)])),
    install: showList({ ...install, include: pinEntries(install.include, undefined, known.findings) }),
    upgrade: showList(upgrade),
    remove: showList(remove),
  };
}

function familySections(settings: Settings, { families, associations }: Detected): [string, Associations][] {
  const present = FAMILIES.filter((family) => families.has(family));
  if (present.length > 0) return present.map((family) => [family, associations.get(family) ?? new Map()]);
  // With no node to go by, at least what was written under each family is kept.
  const written = FAMILIES.filter((family) => family in settings.associations);
  return written.map((family) => [family, resolve(settings, family, { withGlobal: true, warn: () => {} })]);
}

function showList({ include, exclude }: PackageList): Fields | undefined {
  return include.length === 0 ? undefined : { include, exclude: exclude.length > 0 ? exclude : undefined };
}
