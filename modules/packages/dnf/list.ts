// The `list` argument.
import type { Fields, Reader } from 'playbook-runner';
import { listPackages, queryDnf, type Listed } from '../manager/dnf-command.ts';
import { splitVersion } from '../manager/versions.ts';

const SELECTIONS: Readonly<Record<string, string[]>> = {
  installed: ['--installed'],
  available: ['--showduplicates', '--available'],
  updates: ['--upgrades'],
  upgrades: ['--upgrades'],
};

export async function list(what: string, flags: readonly string[], host: Reader): Promise<Fields[]> {
  if (what === 'repos' || what === 'repositories') {
    const rows = (await queryDnf(host, [...flags, 'repolist'])).match(/^(?!repo id )\S+/gm) ?? [];
    return rows.map((repoid) => ({ repoid, state: 'enabled' }));
  }
  const selection = SELECTIONS[what] ?? ['--showduplicates', what];
  const listed = await listPackages(host, [...flags, 'list', ...selection]);
  return listed.map((row) => describe(row, what === 'installed' || row.repo.startsWith('@')));
}

function describe({ name, arch, version, repo }: Listed, isInstalled: boolean): Fields {
  const { epoch, upstream, release } = splitVersion(version);
  const envra = `${epoch}:${name}-${upstream}-${release}.${arch}`;
  return {
    name,
    arch,
    epoch: String(epoch),
    version: upstream,
    release,
    repo: isInstalled ? '@System' : repo,
    envra,
    // Despite its name, Ansible puts the epoch first here too.
    nevra: envra,
    yumstate: isInstalled ? 'installed' : 'available',
  };
}
