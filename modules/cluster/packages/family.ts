import type { Survey } from '../../packages/manager/survey.ts';

export const FAMILIES = ['debian', 'ubuntu26.04', 'rhel8', 'rhel9', 'rhel10'] as const;

export type Family = (typeof FAMILIES)[number];
export type HostFamily = Family | 'unknown' | 'unsupported' | '<undefined>';

const RED_HATS = ['rhel', 'centos', 'rocky', 'almalinux', 'ol'];

/** An unreachable host has no release. */
export function familyOf(release: Survey['release'] | undefined): HostFamily {
  if (!release) return '<undefined>';
  const { id, version } = release;
  if (id === 'ubuntu' && version === '26.04') return 'ubuntu26.04';
  if (id === 'debian' || id === 'ubuntu') return 'debian';
  if (!RED_HATS.includes(id)) return 'unsupported';
  return FAMILIES.find((family) => family === `rhel${version.split('.')[0]}`) ?? 'unknown';
}

/** The family of a set of hosts. */
export function commonFamily(families: readonly HostFamily[]): HostFamily | 'multiple' {
  const [first = '<undefined>', ...others] = new Set(families.filter((family) => family !== '<undefined>'));
  return others.length > 0 ? 'multiple' : first;
}

export function isFamily(name: string): name is Family {
  return FAMILIES.some((family) => family === name);
}

export function usesApt(family: Family): boolean {
  return !family.startsWith('rhel');
}

export function describeUnsupported({ id, version }: Survey['release']): string {
  return `${`${id} ${version}`.trim() || 'This system'} is not supported: the OS families are ${FAMILIES.join(', ')}`;
}
