// Which paths a package's maintainer scripts may bear on, judged from their text. Nothing is run, so it errs towards "may".
import { posix } from 'node:path';
import { ACCOUNT_PROGRAMS } from '../../shared/package-scripts.ts';

export interface Mention {
  /** `*` stands for a variable whose value is not known. */
  readonly path: string;
  /** It may be written or removed, only be given an owner or mode, or only be made as a folder. */
  readonly effect: 'write' | 'adjust' | 'make';
  readonly isRecursive: boolean;
}

const READING =
  /^(\[\[?|test|echo|printf|[ef]?grep|cat|\.|source|for|case|stat|ls|cd|readlink|md5sum|cmp|diff|which|command|type|dpkg-maintscript-helper|db_\w+)$/;
const ADJUSTING = /^(chown|chmod|chgrp|dpkg-statoverride|setcap|restorecon)$/;
const PATH = /(?<![\w.*/-])\/[a-z][\w.+@*-]*(?:\/+[\w.+@*-]+)*/g;
/** A pattern such as /etc/* comes from a variable that is not known, and says nothing. */
const SPECIFIC = /^\/[^/*]+\/([^/*]+(\/|$)|[^/*]{3})/;
const VARIABLE = /\$(?:\{(\w+)[^}]*\}|(\w+))/;

/** What common programs of the host change, beyond the paths that they are given. */
const SIDE_EFFECTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [ACCOUNT_PROGRAMS, ['passwd', 'shadow', 'group', 'gshadow', 'subuid', 'subgid'].map((name) => `/etc/${name}`)],
  [/\b(add|remove|update)-shells?\b/, ['/etc/shells']],
  [/\bupdate-inetd\b/, ['/etc/inetd.conf']],
  [/\bpam-auth-update\b/, ['/etc/pam.d/common-*']],
  [/\bupdate-ca-certificates\b/, ['/etc/ssl/certs/*']],
  [/\bnewaliases\b/, ['/etc/aliases.db']],
];

const withoutComments = (text: string): string => text.replace(/\\\n/g, ' ').replace(/(^|\s)#.*/g, '$1');

export function mentionsIn(script: string): Mention[] {
  const text = withoutComments(script).replace(/["']|\$\{?(DPKG_ROOT|DESTDIR)(:-)?\}?/g, '');
  const values = valuesIn(text);
  const mentions = new Map<string, Mention>();
  const add = (path: string, effect: Mention['effect'], isRecursive = false): void => {
    if (SPECIFIC.test(path)) mentions.set(`${path} ${effect} ${isRecursive}`, { path, effect, isRecursive });
  };
  for (const command of text.split(/[\n;|`()]|&&/)) {
    const [program = '', ...words] = command
      .replace(/^(\s*(if|elif|then|else|while|do|!|\{|local|export|\w+=\S*)(?=\s|$))*\s*/, '')
      .replace(/>\s*/g, ' >')
      .split(/\s+/);
    const name = posix.basename(program);
    const effect = name === 'mkdir' ? 'make' : ADJUSTING.test(name) ? 'adjust' : 'write';
    const hasFlag = words.some((word) => /^(-[a-z]*r[a-z]*|--recursive)$/i.test(word));
    const isRecursive = hasFlag && /^(rm|cp|chown|chmod|chgrp)$/.test(name);
    const operands = words.filter((word) => /^[^->\d]/.test(word));
    const sources = /^(cp|ln|install|ucf)$/.test(name) && !words.includes('-d') ? operands.slice(0, -1) : [];
    for (const word of [program, ...words].filter((one) => !sources.includes(one))) {
      for (const path of expand(word, values).flatMap(pathsIn)) {
        if (word.startsWith('>')) add(path, 'write');
        else if (word !== program && !READING.test(name)) add(path, effect, isRecursive);
      }
    }
  }
  for (const [program, paths] of SIDE_EFFECTS) if (program.test(text)) for (const path of paths) add(path, 'write');
  return [...mentions.values()];
}

/** Every value that each variable is given anywhere. */
function valuesIn(text: string): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const [, name, value, loop, items] of text.matchAll(/\b(\w+)=([^\s;]*)|\bfor (\w+) in ([^;\n]*)/g)) {
    const key = (name ?? loop)!;
    values.set(key, [...new Set([...(values.get(key) ?? []), ...(value ?? items!).split(/\s+/)])]);
  }
  return values;
}

/** A variable that would give too many words, or that is defined by itself, counts as unknown. */
function expand(word: string, values: ReadonlyMap<string, string[]>, budget = 256, depth = 6): string[] {
  const found = VARIABLE.exec(word);
  if (!found) return [word];
  const known = values.get((found[1] ?? found[2])!) ?? [];
  const options = depth > 0 && known.length > 0 && known.length <= budget ? known : ['*'];
  const [before, after] = [word.slice(0, found.index), word.slice(found.index + found[0].length)];
  return options.flatMap((value) =>
    expand(before + value.replace(/[$`]($|[(`].*)/, '*') + after, values, budget / options.length, depth - 1),
  );
}

function pathsIn(text: string): string[] {
  return (text.match(PATH) ?? [])
    .map((path) =>
      posix
        .normalize(path)
        .replace(/^\/var\/run\b/, '/run')
        .replace(/\/$/, ''),
    )
    .filter((path) => !/^\/(dev|proc|sys|tmp)\b/.test(path));
}

export interface Evidence {
  readonly names: readonly string[];
  /** The maintainer scripts, and whatever else of the packages' that they run or read. */
  readonly text: string;
  /** All that the packages hold. */
  readonly paths: readonly string[];
}

/** What the manager, its triggers and the helpers for services and alternatives make. */
const ROUTINE =
  /^\/(boot\/.|etc\/(alternatives|rc.\.d|systemd\/\w+\/[^/]+\.(wants|requires))(\/|$)|var\/(cache|log|lib)\/(apt|dpkg|debconf|dnf|rpm|ucf|man|systemd|alternatives)\b)|\/__pycache__(\/|$)/;
const STATE = /^\/(?:run|var\/(?:lib|log|cache|spool|lock|backups))\/([^/]+)/;

/**
 * Tests whether a missing path may have been made. A service may keep anything in the state folders that are named after its package.
 * A generated file is in a folder that the packages have or mention, and has a name that occurs in them. A playbook's own names do not.
 */
export function mayBeMade({ names, text, paths }: Evidence): (path: string) => boolean {
  const code = withoutComments(text);
  const mentioned = pathsIn(code.replace(/["']|\$\{?DPKG_ROOT(:-)?\}?/g, ''));
  const stems = [...new Set(names.flatMap((name) => name.replace(/^lib/, '').match(/[a-z]{3,}/g) ?? []))];
  const isOwn = (name: string): boolean => stems.some((stem) => name.startsWith(stem));
  const areaOf = (path: string): string => path.split('/', 3).join('/');
  const known = [...mentioned, ...paths];
  const areas = new Set(known.map(areaOf));
  const states = new Set(known.flatMap((path) => STATE.exec(path)?.[1] ?? []));
  const words = new Set([...(code.match(/[\w.+@-]+/g) ?? []), ...paths.flatMap(namesFrom)]);
  const holders = new Set(mentioned.flatMap((path) => [path, posix.dirname(path)]));
  return (path) => {
    const state = STATE.exec(path)?.[1];
    if (ROUTINE.test(path) || (state && (state === '*' || isOwn(state) || states.has(state)))) return true;
    const [name, area] = [posix.basename(path), areaOf(path)];
    const isOwnArea = area.startsWith('/etc/') && isOwn(posix.basename(area));
    if (name === '*') return isOwnArea || holders.has(posix.dirname(path));
    return (isOwnArea || areas.has(area)) && (words.has(name) || words.has(name.replace(/^\d+[-_]/, '')));
  };
}

/** A template such as `php.ini-production` or `main.cf.debian` gives its name without the ending. */
function namesFrom(path: string): string[] {
  const name = posix.basename(path);
  return [name, ...Array.from(name.matchAll(/[.-]/g), ({ index }) => name.slice(0, index))];
}
