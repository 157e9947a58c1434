import { widthOf } from '../terminal/width.ts';
import { foldHosts, plural } from '../wording.ts';

/** Every name, in lines of at most `width` columns. */
export function allHosts(hosts: Iterable<string>, width: number): string {
  const lines: string[] = [];
  for (const name of foldHosts(hosts).split(', ')) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(`${last}, ${name},`) <= width) lines[lines.length - 1] = `${last}, ${name}`;
    else lines.push(name);
  }
  return lines.join(',\n');
}

/** As many names as fit on one line. */
export function someHosts(hosts: Iterable<string>, width: number): string {
  return allHosts(hosts, width - 2).replace(/\n.*/s, ' …');
}

/** The hosts' names on one line, with a count if they do not all fit. */
export function countedHosts(hosts: ReadonlySet<string>, width: number): string {
  const names = foldHosts(hosts);
  if (hosts.size === 1 || widthOf(names) <= width) return names;
  const count = `${plural(hosts.size, 'host')}: `;
  return count + someHosts(hosts, width - count.length);
}

/** The number of hosts, and their names if all fit, since only the names tell the batches of a rolling update apart. */
export function hostsOfPlay(hosts: readonly string[], width: number): string {
  if (hosts.length === 0) return 'no hosts matched';
  const count = plural(hosts.length, 'host');
  const named = `${count}: ${foldHosts(hosts)}`;
  return widthOf(named) <= width ? named : count;
}
