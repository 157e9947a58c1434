// Kubernetes versions, as kubelets report them.

export interface Version {
  /** As written, with a leading `v`. */
  readonly text: string;
  readonly major: number;
  readonly minor: number;
  /** What orders two versions, most significant first. */
  readonly rank: readonly number[];
}

const STAGES = ['alpha', 'beta', 'rc'];
const VERSION = /^v?(\d+)\.(\d+)\.(\d+)(?:-(alpha|beta|rc)(?![a-z])\.?(\d*))?(?:[-+.]\S*)?$/;

/** Undefined for anything else, such as `<none>`. A vendor's suffix does not count. */
export function parseVersion(text: string): Version | undefined {
  const [, major, minor, patch, stage, step] = VERSION.exec(text) ?? [];
  if (major === undefined) return undefined;
  const rank = [major, minor, patch, stage ? STAGES.indexOf(stage) : STAGES.length, step ?? 0].map(Number);
  return { text: text.replace(/^v?/, 'v'), major: Number(major), minor: Number(minor), rank };
}

export function compareVersions(one: Version, other: Version): number {
  return one.rank.map((part, index) => part - (other.rank[index] ?? 0)).find((gap) => gap !== 0) ?? 0;
}
