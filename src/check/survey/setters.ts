// The variables that tasks set: `register`, `set_fact` and `include_vars`.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, isFolder, listFolder } from '../../files/search.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { membersOf, sourceText, whole } from '../../project/written.ts';
import { authored } from '../../values/markers.ts';
import type { Dict } from '../../values/value.ts';
import { orUndefined } from '../unknowable.ts';
import { Knowledge, type Definition } from './knowledge.ts';
import { nameOf } from './names.ts';
import { levelAt, type Place } from './place.ts';
import { isSecret } from './secrecy.ts';
import { sourcesOf, type Source } from './sources.ts';
import { argumentsOf, runsModule } from './tasks.ts';

/** Each in the order in which they are made. `set` outranks `included`. */
interface Made {
  readonly included: readonly Definition[];
  readonly set: readonly Definition[];
}

const NONE: Made = { included: [], set: [] };

export class Setters {
  private readonly byName = new Map<string, Made>();
  /** For names that are themselves templates, as in `set_fact: { "port_{{ item }}": 80 }`. */
  readonly patterns = new Set<string>();

  of(name: string): Made {
    return this.byName.get(name) ?? NONE;
  }

  names(): Iterable<string> {
    return this.byName.keys();
  }

  /** Takes note of what the task sets, for all that come after it. `isSkipped` tasks still register their result. */
  learn(place: Place, isSkipped: boolean): void {
    const { task, conditional } = place;
    if (!isSkipped && runsModule(task, 'set_fact')) this.learnFacts(place);
    if (!isSkipped && runsModule(task, 'include_vars')) this.learnFiles(place);
    const register = task.context.keywords.get('register');
    const name = register && sourceText(register.value);
    if (name) this.add('set', name, { origin: 'register', at: register.at, value: undefined, conditional });
  }

  private learnFacts(place: Place): void {
    const { stage, task, conditional, locals } = place;
    const { named, computed } = argumentsOf(task);
    if (computed.length > 0) stage.findings.hasBlindSpots = true;
    const definitions = [...named]
      .filter(([name]) => name !== 'cacheable')
      .map(([name, { value, keyAt }]) => {
        const knowledge = new Knowledge(stage, task.context, stage.hosts[0], locals);
        const known = stage.host === undefined || task.loop ? undefined : knowledge.known(value);
        const secret = known !== undefined && isSecret({ value, at: keyAt }, knowledge);
        return [name, { origin: 'set_fact', at: keyAt, value: known, conditional, isSecret: secret }] as const;
      });
    for (const [name, definition] of definitions) this.learnName(place, 'set', name, definition);
  }

  private learnFiles(place: Place): void {
    const { stage, task } = place;
    const { named } = argumentsOf(task, 'file', ['dir', 'name', 'depth', 'files_matching', 'ignore_files']);
    const written = named.get('file') ?? named.get('dir');
    const under = sourceText(named.get('name')?.value ?? null);
    if (under) {
      const definition = { origin: 'include_vars', at: named.get('name')!.at, value: undefined };
      return this.learnName(place, 'included', under, { ...definition, conditional: place.conditional });
    }
    const sources = written ? sourcesOf(place, written, 'vars') : [];
    const isBlind = ({ name, paths }: Source): boolean => !paths?.length && name.kind !== 'written';
    if (sources.every(isBlind)) stage.findings.hasBlindSpots = true;
    for (const { name, paths = [] } of sources) {
      const isSure = name.kind !== 'pattern' && named.size === 1 && stage.host !== undefined;
      const level = name.kind === 'pattern' || named.has('dir') ? 'warning' : levelAt(place);
      for (const path of stage.findings.attempt(level, written?.at, () => paths.flatMap(filesAt)) ?? []) {
        const read = (): Dict => readVariableFile(stage.project.files, path);
        // A pattern may also fit files that hold something else.
        const values = stage.findings.loading(
          level,
          written?.at,
          name.kind === 'pattern' ? () => orUndefined(read) : read,
        );
        for (const [key, { value, keyAt }] of values ? membersOf(whole(values), 'variables') : []) {
          const conditional = place.conditional || !isSure;
          this.add('included', key, { origin: 'include_vars', at: keyAt, value, conditional });
        }
      }
    }
  }

  private learnName(place: Place, rank: keyof Made, name: string, definition: Definition): void {
    if (!name.includes('{{')) return this.add(rank, name, definition);
    const { stage, task, locals } = place;
    const pattern = nameOf(authored(name), new Knowledge(stage, task.context, stage.hosts[0], locals));
    if (pattern?.kind === 'worked-out') this.add(rank, pattern.text, definition);
    else if (pattern && /\w/.test(pattern.text)) this.patterns.add(pattern.text);
    else stage.findings.hasBlindSpots = true;
  }

  private add(rank: keyof Made, name: string, definition: Definition): void {
    const made = this.of(name);
    // A task that runs again takes the place of its earlier self, unless that was sure to run and this is not.
    const isRepeat = (earlier: Definition): boolean =>
      isSamePlace(earlier.at, definition.at) && (earlier.conditional === true || !definition.conditional);
    const kept = made[rank].filter((earlier) => !isRepeat(earlier));
    this.byName.set(name, { ...made, [rank]: [...kept, { ...definition, isLate: true }] });
  }
}

function isSamePlace(one: Definition['at'], other: Definition['at']): boolean {
  return one?.start === other?.start && one?.file.path === other?.file.path;
}

function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  return listFolder(path)
    .map((name) => join(path, name))
    .flatMap((child) =>
      lstatSync(child).isDirectory() || (/\.(ya?ml|json)$/.test(child) && isFile(child)) ? filesAt(child) : [],
    );
}
