// Compares what steps have touched, in words that a plan's resources and a command's operands share.
import { posix } from 'node:path';
import { remember } from '../../values/remember.ts';
import type { StepRecord } from './format.ts';

/** It has only read or logged, or is a probe whose answer is registered. It is neither a guard nor lifts one. */
export function isInert({ touched, nature, registers }: StepRecord): boolean {
  return !touched || nature === 'logs' || (nature === 'probes' && registers !== undefined);
}

/** Each name without its kind, and also as a path from the step's folder. */
export function marksOf({ touched = [], folder }: Pick<StepRecord, 'touched' | 'folder'>): string[] {
  return touched.flatMap((resource) => {
    const name = resource.replace(/^[a-z-]+:/, '');
    if (name.startsWith('/')) return [posix.resolve(name)];
    const mayBePath = name === resource || resource.startsWith('file:');
    return folder && mayBePath ? [name, posix.resolve(folder, name)] : [name];
  });
}

/** Whether the two have touched the very same thing. */
export function overlaps(one: StepRecord, other: StepRecord): boolean {
  const namesOf = (step: StepRecord): readonly string[] =>
    one.opaque || other.opaque ? marksOf(step) : (step.touched ?? []);
  const names = new Set(namesOf(one));
  return namesOf(other).some((name) => names.has(name));
}

/** Items by a place and a mark there, which are found by that mark, or by a path above or below it. */
export class MarkIndex<Item> {
  private readonly at = new Map<string, Item[]>();
  private readonly below = new Map<string, Item[]>();

  add(place: string, marks: readonly string[], item: Item): void {
    for (const mark of marks) {
      remember(this.at, `${place} ${mark}`, () => []).push(item);
      for (const folder of foldersOf(mark)) remember(this.below, `${place} ${folder}`, () => []).push(item);
    }
  }

  related(place: string, mark: string): Item[] {
    const same = [mark, ...foldersOf(mark)].flatMap((path) => this.at.get(`${place} ${path}`) ?? []);
    return [...same, ...(this.below.get(`${place} ${mark}`) ?? [])];
  }
}

/** One at the top, such as `/etc`, holds unrelated things, and counts only for what is directly in it. */
function foldersOf(path: string): string[] {
  const names = path.startsWith('/') ? path.split('/') : [];
  const folders = names.slice(2).map((_, index) => names.slice(0, index + 2).join('/'));
  return folders.length > 1 ? folders.slice(1) : folders;
}
