// A line of an authorized_keys file, as sshd(8) describes it.

export interface KeyLine {
  readonly options: readonly string[];
  readonly type: string;
  readonly blob: string;
  readonly comment: string;
}

const KEY_TYPE =
  /^(?:sk-|webauthn-sk-)?(?:ssh-(?:rsa|dss|ed25519|xmss)|ecdsa-sha2-nistp\d+|rsa-sha2-\d+)(?:-cert-v01)?(?:@openssh\.com)?$/;
const WORD = /(?:"(?:\\.|[^"\\])*"|\S)+/g;
const OPTION = /(?:"(?:\\.|[^"\\])*"|[^,])+/g;

export function parseOptions(text: string): string[] {
  return (text.match(OPTION) ?? []).map((option) => option.trim()).filter(Boolean);
}

/** Undefined for a comment, or anything else that is no key. */
export function parseKeyLine(text: string): KeyLine | undefined {
  if (text.trimStart().startsWith('#')) return undefined;
  for (const { 0: type, index } of text.matchAll(WORD)) {
    if (!KEY_TYPE.test(type)) continue;
    const [blob, ...comment] = text
      .slice(index + type.length)
      .trim()
      .split(/\s+/);
    return blob ? { options: parseOptions(text.slice(0, index)), type, blob, comment: comment.join(' ') } : undefined;
  }
  return undefined;
}

/** The space before an empty comment is there in the files that Ansible writes, too. */
export function formatKeyLine({ options, type, blob, comment }: KeyLine): string {
  return `${options.join(',')} ${type} ${blob} ${comment}`.trimStart();
}

export function isSameLine(one: KeyLine, other: KeyLine): boolean {
  const normal = (key: KeyLine): string =>
    formatKeyLine({ ...key, options: key.options.toSorted(), comment: key.comment.trim().replace(/\s+/g, ' ') });
  return normal(one) === normal(other);
}
