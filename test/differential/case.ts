import type { Files } from '../support/folder.ts';
import { Random } from './random.ts';

/** What a generator chooses. All that it names is the case's own, so many cases share one run and one host. */
export interface Draft {
  readonly args: Record<string, unknown>;
  /** Shell code that makes the starting state, run as root in the case's folder. */
  readonly setup?: string;
  /** Shell code that prints the state which is not in that folder. It runs after the last task. */
  readonly observe?: string;
  /** On the controller, by their path in the project. */
  readonly files?: Files;
  readonly keywords?: Record<string, unknown>;
}

export interface Names {
  /** A word that no other case has, for accounts, units and packages. */
  readonly id: string;
  /** The case's folder on the host. */
  readonly dir: string;
  readonly seed: number;
}

export type Generator = (random: Random, names: Names) => Draft;

/** Modules that share a run and a host. */
export interface Family {
  readonly modules: Record<string, Generator>;
  readonly packages?: string[];
  /** Its cases change nothing outside their own folders, so they may run on this machine. */
  readonly isContained?: boolean;
  /** Shell code for before and after the cases' own setup. */
  readonly before?: string;
  readonly after?: string;
}

export interface Case extends Draft, Names {
  readonly module: string;
  readonly keywords: Record<string, unknown>;
}

export function makeCase(module: string, generate: Generator, seed: number, folder: string): Case {
  const random = new Random(`${module} ${seed}`);
  const id = `${module.replaceAll('_', '')}x${seed}x`;
  const names = { id, dir: `${folder}/${id}`, seed };
  const draft = generate(random, names);
  return { module, ...names, ...draft, keywords: { ...random.some({ check_mode: [true] }, 0.15), ...draft.keywords } };
}

/** Shell code that writes a file. */
export function write(path: string, text: string): string {
  const escaped = [...Buffer.from(text)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w =#/.,:*[\]]/.test(character) ? character : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `printf '${escaped.join('')}' >${path}`;
}

export function lines(list: readonly string[]): string {
  return list.map((line) => `${line}\n`).join('');
}
