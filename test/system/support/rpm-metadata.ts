// The groups, module streams and advisories of a repository of tiny rpms.
import { quote } from '../../../src/host/script.ts';
import type { TinyPackage } from './tiny-packages.ts';

function groupOf({ name, group }: TinyPackage): string {
  return `<group><id>${name}-group</id><name>${group}</name><description>A group</description><uservisible>true</uservisible>
<packagelist><packagereq type="mandatory">${name}</packagereq></packagelist></group>`;
}

function moduleOf({ name, version, stream }: TinyPackage): string {
  return `---
document: modulemd
version: 2
data: { name: ${name}, stream: "${stream}", version: 1, context: c0, arch: noarch, summary: A, description: A, license: { module: [MIT] },
  profiles: { default: { rpms: [${name}] } }, artifacts: { rpms: ["${name}-0:${version}.noarch"] } }
...
`;
}

function advisoryOf({ name, version }: TinyPackage): string {
  const [upstream, release] = version.split('-');
  return `<update type="security" status="stable" from="tests" version="1"><id>S-${name}</id><title>A fix</title>
<issued date="2020-01-01 00:00:00"/><pkglist><collection>
<package name="${name}" version="${upstream}" release="${release}" epoch="0" arch="noarch"/></collection></pkglist></update>`;
}

/** A shell command that indexes the working folder. */
export function rpmIndexCommand(packages: readonly TinyPackage[]): string {
  const groups = packages.filter(({ group }) => group).map(groupOf);
  const modules = packages.filter(({ stream }) => stream).map(moduleOf);
  const advisories = packages.filter(({ isSecurityUpdate }) => isSecurityUpdate).map(advisoryOf);
  const add = (type: string, file: string, text: string) =>
    `printf %s ${quote(text)} >../${file} && modifyrepo_c --mdtype=${type} ../${file} repodata`;
  return [
    groups.length > 0
      ? `printf %s ${quote(`<comps>${groups.join('')}</comps>`)} >../comps.xml && createrepo_c -q --no-database -g "$PWD/../comps.xml" .`
      : 'createrepo_c -q --no-database .',
    ...(modules.length > 0 ? [add('modules', 'modules.yaml', modules.join(''))] : []),
    ...(advisories.length > 0
      ? [add('updateinfo', 'updateinfo.xml', `<updates>${advisories.join('')}</updates>`)]
      : []),
  ].join(' && ');
}
