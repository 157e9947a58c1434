// The `list` argument.
import type { Fields, Reader } from 'playbook-runner';
import { parseListing, queryDnf, type Listed } from '../manager/dnf-command.ts';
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
  const output = await queryDnf(host, [...flags, 'list', ...selection]);
  // dnf 4 and yum capitalise both words of a heading.
  const isDnf5 = /^(Installed|Available) [a-z]/m.test(output);
  return parseListing(output).map((row) => describe(row, isDnf5));
}

function describe({ name, arch, version, repo, isInstalled }: Listed, isDnf5: boolean): Fields {
  const { epoch, upstream, release } = splitVersion(version);
  const envra = isDnf5 ? `${name}-${version}.${arch}` : `${epoch}:${name}-${upstream}-${release}.${arch}`;
  return {
    name,
    arch,
    epoch: String(epoch),
    version: upstream,
    release,
    repo: isInstalled ? '@System' : repo,
    envra,
    // Despite their names, Ansible gives both the same form, and another one with dnf5.
    nevra: envra,
    yumstate: isInstalled ? 'installed' : 'available',
  };
}
