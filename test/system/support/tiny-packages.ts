// Builds tiny packages, as .deb and as .rpm, into repositories that need no network.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { outputOf } from '../../support/process.ts';
import { rpmIndexCommand } from './rpm-metadata.ts';

export interface TinyPackage {
  name: string;
  /** `[epoch:]version-release`. */
  version: string;
  depends?: string[];
  recommends?: string[];
  provides?: string[];
  conflicts?: string[];
  /** By absolute path. Those under /etc are configuration files, and text that starts with `#!` is a program. */
  files?: Record<string, string>;
  /** Shell commands to run once it is installed. */
  afterInstall?: string;
  /** For an rpm: the name of a group that has it, the stream of the module of its own name, and whether it is a security update. */
  group?: string;
  stream?: string;
  isSecurityUpdate?: boolean;
  /** Shell commands to run when dpkg purges it. */
  onPurge?: string;
  obsoletes?: string[];
}

/** `tiny('demo', '1.0-1', '2.0-1')` is one package in two versions. */
export function tiny(name: string, ...versions: string[]): TinyPackage[] {
  return versions.map((version) => ({ name, version }));
}

const folders: string[] = [];

afterAll(() => folders.splice(0).forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

/** Each kind of repository is built when it is first asked for, and removed when the test file ends. */
export class TinyRepository {
  #debs?: Promise<string>;
  #rpms?: Promise<string>;

  constructor(private readonly packages: TinyPackage[]) {}

  /** A folder of `NAME_VERSION.deb` files, with their index. */
  debs(): Promise<string> {
    return (this.#debs ??= this.#build(buildDeb, 'dpkg-scanpackages -m . >Packages'));
  }

  /** A folder of `NAME-VERSION.noarch.rpm` files, with their metadata. */
  rpms(): Promise<string> {
    return (this.#rpms ??= this.#build(buildRpm, rpmIndexCommand(this.packages)));
  }

  async #build(build: typeof buildDeb, index: string): Promise<string> {
    const top = fs.mkdtempSync(path.join(os.tmpdir(), 'runner-packages-'));
    const repository = path.join(top, 'repository');
    folders.push(top);
    fs.mkdirSync(repository);
    for (const [number, item] of this.packages.entries()) await build(item, path.join(top, String(number)), repository);
    await outputOf(['sh', '-c', index], { cwd: repository });
    return repository;
  }
}

export function writeTree(root: string, files: Record<string, string>): void {
  fs.mkdirSync(root, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    fs.chmodSync(file, text.startsWith('#!') ? 0o755 : 0o644);
  }
}

function fieldLines(fields: Record<string, string | string[] | undefined>): string {
  return Object.entries(fields)
    .flatMap(([field, value]) => (value?.length ? [`${field}: ${[value].flat().join(', ')}\n`] : []))
    .join('');
}

async function buildDeb(item: TinyPackage, work: string, repository: string): Promise<void> {
  const { name, version, files = {}, afterInstall, onPurge } = item;
  const configuration = Object.keys(files).filter((file) => file.startsWith('/etc/'));
  writeTree(work, {
    ...files,
    'DEBIAN/control': fieldLines({
      Package: name,
      Version: version,
      Architecture: 'all',
      Section: 'misc',
      Maintainer: 'Tests <tests@example.invalid>',
      Description: 'A test package',
      Depends: item.depends,
      Recommends: item.recommends,
      Provides: item.provides,
      Conflicts: item.conflicts,
    }),
    'DEBIAN/conffiles': configuration.map((file) => `${file}\n`).join(''),
    ...(afterInstall && { 'DEBIAN/postinst': `#!/bin/sh\n${afterInstall}\n` }),
    ...(onPurge && { 'DEBIAN/postrm': `#!/bin/sh\n[ "$1" != purge ] || { ${onPurge}; }\n` }),
  });
  const file = path.join(repository, `${name}_${version.replace(/^\d+:/, '')}.deb`);
  await outputOf(['dpkg-deb', '-Znone', '--root-owner-group', '-b', work, file]);
}

async function buildRpm(item: TinyPackage, work: string, repository: string): Promise<void> {
  const { name, files = {}, afterInstall } = item;
  const [, epoch, version, release] = /^(?:(\d+):)?(.+)-(.+)$/.exec(item.version) ?? [];
  const head = fieldLines({
    Name: name,
    Epoch: epoch,
    Version: version,
    Release: release,
    BuildArch: 'noarch',
    Summary: 'A test package',
    ModularityLabel: item.stream && `${name}:${item.stream}:1:c0`,
    License: 'MIT',
    AutoReqProv: 'no',
    Obsoletes: item.obsoletes,
    Requires: item.depends,
    Recommends: item.recommends,
    Provides: item.provides,
    Conflicts: item.conflicts,
  });
  // A script for /bin/sh would make the package need one that provides it.
  const script = afterInstall ? `%post -p <lua>\nos.execute([==[${afterInstall}]==])\n` : '';
  const listed = Object.keys(files).map((file) => `${file.startsWith('/etc/') ? '%config ' : ''}${file}\n`);
  writeTree(path.join(work, 'root'), files);
  writeTree(work, { spec: `${head}%description\nA test package.\n${script}%files\n${listed.join('')}` });
  const macros = [
    `_topdir ${work}`,
    `_dbpath ${work}/db`,
    `_rpmdir ${repository}`,
    '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.noarch.rpm',
  ];
  const options = macros.flatMap((macro) => ['--define', macro]);
  await outputOf(['rpmbuild', '--quiet', '-bb', '--buildroot', `${work}/root`, ...options, `${work}/spec`]);
}
