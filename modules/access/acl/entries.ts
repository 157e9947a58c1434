// POSIX access control lists as data: reading getfacl's listing, and what setfacl makes of one more or one less entry.
import { decodeText, encodeText } from 'playbook-runner';

/** Permission bits by entry, such as `user:ann`, `mask:` or `default:group:`. */
export type Acl = ReadonlyMap<string, number>;

export interface FileAcl {
  readonly path: string;
  readonly acl: Acl;
  /** The setuid, setgid and sticky bits. */
  readonly special: number;
  /** The entries as getfacl prints them. */
  readonly lines: readonly string[];
}

export interface Edit {
  /** Such as `user:ann`, with the name as getfacl would give it. */
  readonly entry: string;
  /** In setfacl's letters or as a digit. Without them the entry is removed. */
  readonly permissions: string | undefined;
  readonly isDefault: boolean;
  readonly mask: 'default' | 'mask' | 'no_mask';
}

const BASE = ['user:', 'group:', 'other:'];
const ORDER = [/^user:$/, /^user:/, /^group:$/, /^group:/, /^mask:/, /^other:/];

/** The acl programs write awkward bytes as `\040`, and a backslash as two. */
export function unescaped(text: string): string {
  const bytes = encodeText(text).toString('latin1');
  const plain = bytes.replace(/\\([0-7]{3}|\\)/g, (_, code: string) =>
    code === '\\' ? code : String.fromCharCode(parseInt(code, 8)),
  );
  return decodeText(Buffer.from(plain, 'latin1'));
}

function bitsOf(letters: string, order = ['r', 'w', 'x']): number {
  return order.reduce((bits, letter, at) => (letters.includes(letter) ? bits | (4 >> at) : bits), 0);
}

export function parseListing(listing: string): FileAcl[] {
  return listing.split(/^# file: /m).flatMap((block, index) => {
    const [path = '', ...rest] = block.split('\n');
    const lines = rest.filter((line) => line !== '' && !line.startsWith('#'));
    const entries = lines.map((line) => /^(\S*):([r-][w-][x-])/.exec(line)!);
    const [, uid, gid, sticky] = /^# flags: (.)(.)(.)/m.exec(block) ?? [];
    const special = (uid === 's' ? 0o4000 : 0) | (gid === 's' ? 0o2000 : 0) | (sticky === 't' ? 0o1000 : 0);
    const acl = new Map(entries.map(([, entry, letters]) => [unescaped(entry!), bitsOf(letters!)]));
    return index === 0 ? [] : { path: unescaped(path), acl, special, lines };
  });
}

/** A line for each entry, in getfacl's order. */
export function textOf(acl: Acl): string {
  const rank = (entry: string): number =>
    entry.startsWith('default:') ? 10 + rank(entry.slice(8)) : ORDER.findIndex((pattern) => pattern.test(entry));
  const letters = (bits: number): string => `${bits & 4 ? 'r' : '-'}${bits & 2 ? 'w' : '-'}${bits & 1 ? 'x' : '-'}`;
  return [...acl]
    .sort(([one], [other]) => rank(one) - rank(other))
    .map(([entry, bits]) => `${entry}:${letters(bits)}\n`)
    .join('');
}

/** The list of a file that has nothing but its mode. */
export function aclOfMode(mode: number): Acl {
  return new Map(BASE.map((entry, at) => [entry, (mode >> (6 - 3 * at)) & 7]));
}

/** Where there is a mask, the mode shows it in place of the group's permissions. */
export function modeOf({ acl, special }: Pick<FileAcl, 'acl' | 'special'>): number {
  return special | (acl.get('user:')! << 6) | ((acl.get('mask:') ?? acl.get('group:')!) << 3) | acl.get('other:')!;
}

export function isExtended(acl: Acl): boolean {
  return acl.size > BASE.length;
}

export function edited(acl: Acl, isFolder: boolean, { entry, permissions, isDefault, mask }: Edit): Acl {
  if (isDefault && !isFolder) return acl;
  const prefix = isDefault ? 'default:' : '';
  const isEdited = ([name]: [string, number]): boolean => name.startsWith('default:') === isDefault;
  const list = new Map([...acl].filter(isEdited).map(([name, bits]) => [name.slice(prefix.length), bits]));
  if (permissions === undefined) list.delete(entry);
  else {
    const mayExecute = isFolder || [...list.values()].some((bits) => bits & 1);
    const letters = mayExecute ? permissions.replace('X', 'x') : permissions;
    list.set(entry, /^\d+$/.test(permissions) ? Number(permissions) : bitsOf(letters));
  }
  // A default list is either empty or whole, so it takes what it lacks from the folder's own.
  if (list.size > 0) for (const name of BASE) if (!list.has(name)) list.set(name, acl.get(name)!);
  if (isExtended(list)) {
    const masked = [...list].filter(([name]) => /^(user:.|group:)/.test(name));
    const union = masked.reduce((all, [, bits]) => all | bits, 0);
    const recalculates = mask === 'mask' || (mask === 'default' && entry !== 'mask:');
    list.set('mask:', recalculates ? union : (list.get('mask:') ?? list.get('group:')!));
  }
  const others = [...acl].filter((one) => !isEdited(one));
  return new Map([...others, ...Array.from(list, ([name, bits]) => [prefix + name, bits] as const)]);
}
