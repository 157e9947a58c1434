// Fetches roles and the roles that they depend on.
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RunnerError } from '../errors/error.ts';
import { isFile } from '../files/search.ts';
import { findRoleFile } from '../project/roles/find.ts';
import { Dict } from '../values/value.ts';
import { toYaml } from '../values/yaml/dump.ts';
import { unpack } from './archive.ts';
import { entriesOf, readYaml, textOf } from './fields.ts';
import { checkOut, exportArchive } from './git.ts';
import { fetchArchive, isForced, withRequirementSpan, type Installed, type InstallContext } from './context.ts';
import { roleRequirement, type RoleRequirement } from './requirements.ts';
import { isPresent } from './staging.ts';
import { withoutLogin } from './urls.ts';
import { newestTag } from './versions.ts';

const INSTALL_INFO = 'meta/.galaxy_install_info';
const GALAXY_NAME = /^([\w-]+)\.([\w.-]+)$/;
const MAX_ROLES = 5000;

interface FetchedRole {
  readonly archive: string;
  readonly version: string | undefined;
}

export async function stageRoles(listed: readonly RoleRequirement[], context: InstallContext): Promise<Installed[]> {
  const staged = new Map<string, Installed>();
  const queue = [...listed];
  for (const role of queue) {
    const earlier = staged.get(role.name);
    if (earlier) {
      warnOfOtherVersion(role, earlier.version, 'A role has one version. Give the other a name of its own.', context);
      continue;
    }
    if (staged.size === MAX_ROLES) throw new RunnerError('too-many-roles', `more than ${MAX_ROLES} roles are needed`);
    const { folder, ...installed } = await withRequirementSpan(role.at, () =>
      stageRole(role, listed.includes(role), context),
    );
    staged.set(role.name, installed);
    if (context.dependencies) queue.push(...dependenciesOf(role.name, folder));
  }
  return [...staged.values()];
}

async function stageRole(
  role: RoleRequirement,
  isListed: boolean,
  context: InstallContext,
): Promise<Installed & { folder: string }> {
  const { name } = role;
  const segments = name.split('/');
  // Only the user's own file may put a role in a subfolder.
  if (segments.some((segment) => !/^[\w@+-][\w@+. -]*$/.test(segment)) || (segments.length > 1 && !isListed)) {
    throw new RunnerError('bad-name', `"${name}" cannot be the name of a role's folder`, { hint: 'Give it a "name".' });
  }
  const path = join(context.rolesFolder, name);
  if (isPresent(path) && !isForced(context, isListed)) {
    const version = installedVersion(path);
    warnOfOtherVersion(role, version, `Use ${isListed ? '--force' : '--force-with-deps'} to replace it.`, context);
    return { kind: 'role', name, version, path, isNew: false, folder: path };
  }
  if (isPresent(path) && !findRoleFile(path, 'meta', 'main')) {
    throw new RunnerError('in-the-way', `${path} has no meta/main.yml, so it is not replaced`, {
      hint: 'Move it away.',
    });
  }
  const { archive, version } = await fetchRole(role, context);
  const folder = unpack(archive, context.staging.folder(context.rolesFolder), {
    label: withoutLogin(role.source),
    rootOf: roleRoot,
  });
  const info = Dict.of({ install_date: new Date().toUTCString(), version: version ?? '' });
  // The archive may have a link by this name.
  rmSync(join(folder, INSTALL_INFO), { recursive: true, force: true });
  writeFileSync(join(folder, INSTALL_INFO), toYaml(info, { flowStyle: false }));
  context.staging.scheduleMove(context.rolesFolder, name, folder);
  return { kind: 'role', name, version, path, isNew: true, folder };
}

function warnOfOtherVersion(
  { name, version }: RoleRequirement,
  present: string | undefined,
  hint: string,
  context: InstallContext,
): void {
  if (version === undefined || version === present) return;
  const message = `the role ${name} stays at ${present ?? 'an unknown version'}, although ${version} is asked for`;
  context.warn({ code: 'other-version', message, hint });
}

export function installedVersion(path: string): string | undefined {
  const info = isFile(join(path, INSTALL_INFO)) ? readYaml(join(path, INSTALL_INFO)) : null;
  return info instanceof Dict ? textOf(info, 'version') : undefined;
}

async function fetchRole(role: RoleRequirement, context: InstallContext): Promise<FetchedRole> {
  const { kind, source, version } = role;
  if (kind === 'archive') return { archive: await fetchArchive(source, context.rolesFolder, context), version };
  const archive = join(context.staging.folder(context.rolesFolder), 'archive');
  if (kind === 'galaxy') return { archive, version: await downloadFromGalaxy(role, archive, context) };
  const checkout = context.staging.folder(context.rolesFolder);
  await checkOut(source, version, checkout, context.signal);
  await exportArchive(checkout, archive, context.signal);
  return { archive, version };
}

/** Downloads a role's archive, and returns the version that it chose. */
async function downloadFromGalaxy(
  { source, version }: RoleRequirement,
  archive: string,
  context: InstallContext,
): Promise<string> {
  const [, owner, name] = GALAXY_NAME.exec(source) ?? [];
  if (!owner || !name) {
    throw new RunnerError('bad-name', `"${source}" is not a Galaxy role, a URL or an archive`, {
      hint: 'A Galaxy role is owner.name. A git repository needs "git+" before its URL.',
    });
  }
  const servers = context.servers.list();
  for (const server of servers) {
    const role = await server.findRole(owner, name);
    if (!role) continue;
    const chosen = version ?? newestTag(role.tags) ?? role.branch;
    if (role.tags.length > 0 && !role.tags.includes(chosen) && chosen !== role.branch) {
      throw new RunnerError('no-such-version', `the role ${source} has no version ${chosen}`, {
        hint: `Its versions are: ${role.tags.join(', ')}.`,
      });
    }
    await server.download(role.archiveOf(chosen), archive);
    return chosen;
  }
  throw new RunnerError('not-found', `there is no role ${source} on ${servers.map(({ label }) => label).join(' or ')}`);
}

/** The outermost role: an archive may hold others among its tests. */
function roleRoot(names: readonly string[]): string {
  const metas = names.filter((name) => /(^|\/)meta\/main\.ya?ml$/.test(name));
  const [outermost] = metas.sort((left, right) => left.split('/').length - right.split('/').length);
  if (outermost === undefined) throw new Error('it has no meta/main.yml, so it is not a role');
  return dirname(dirname(outermost));
}

function dependenciesOf(name: string, folder: string): RoleRequirement[] {
  const entries = ['main', 'requirements'].flatMap((file) => {
    const path = findRoleFile(folder, 'meta', file);
    const data = path ? readYaml(path, name + path.slice(folder.length)) : null;
    if (file === 'main') return data instanceof Dict ? entriesOf(data, 'dependencies') : [];
    return entriesOf(data instanceof Dict ? data : Dict.of({ roles: data }), 'roles');
  });
  // Any other name is that of a role of the project's own, or of one in a collection.
  return entries
    .map(roleRequirement)
    .filter(({ kind, source }) => kind !== 'galaxy' || /^[\w-]+\.[\w-]+$/.test(source));
}
