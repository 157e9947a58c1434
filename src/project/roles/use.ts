// The three ways of asking for a role, brought to one shape: a play's `roles`, a dependency, and an include or import.
import { ParseError, type Warn } from '../../errors/error.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { OMIT } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { readVars } from '../context.ts';
import { isKeyword } from '../keywords.ts';
import type { Written } from '../model.ts';
import type { Render } from '../project.ts';
import type { StatementArguments } from '../statements.ts';
import { dictOf, membersOf, wrongShape } from '../written.ts';

export type RolePart = 'tasks' | 'vars' | 'defaults' | 'handlers';

export interface RoleUse {
  /** The role's name, already rendered. */
  readonly name: Written;
  readonly keywords: ReadonlyMap<string, Written>;
  readonly params: Dict;
  readonly vars: Dict;
  /** Files to read in place of `main`. */
  readonly entries: Readonly<Partial<Record<RolePart, Written>>>;
  readonly included: boolean;
  /** Identifies the loop item that the role is included for. */
  readonly item?: string | undefined;
  readonly repeatable?: boolean | undefined;
  readonly public?: boolean | undefined;
  readonly validate: boolean;
  /** Whether a role or file that is missing fails the task, or else ends the run. Unset, the reported release decides. */
  readonly rescuable?: boolean | undefined;
}

/** An item of `roles` or of `dependencies`. */
export function listedRole(item: Written, render: Render, warn: Warn): RoleUse {
  const members = item.value instanceof Dict ? membersOf(item, 'a role') : new Map([['role', item]]);
  const name = members.get('role') ?? members.get('name') ?? members.get('src');
  if (!name || name.value === null || Array.isArray(name.value)) {
    throw new ParseError('no-role', 'this entry names no role', {
      at: item.at,
      hint: 'Write "- NAME" or "- role: NAME".',
    });
  }
  return {
    name: render(name),
    keywords: new Map([...members].filter(([key]) => isKeyword(key, 'role'))),
    params: dictOf(
      [...members].filter(([key]) => !isKeyword(key, 'role')),
      item.at,
    ).value,
    vars: readVars(members.get('vars'), warn),
    entries: {},
    included: false,
    validate: true,
  };
}

/** The arguments of `include_role` or `import_role`. */
export function includedRole({ subject, options }: StatementArguments, render: Render, vars: Dict): RoleUse {
  const option = (name: string): Written | undefined => {
    const written = options.get(name);
    const rendered = written && render(written);
    return rendered?.value === null || rendered?.value === OMIT ? undefined : rendered;
  };
  const flag = (name: string): boolean | undefined => {
    const written = option(name);
    const value = written && parseBoolean(written.value);
    if (written && value === undefined) throw wrongShape(written, `"${name}"`, 'true or false');
    return value;
  };
  const entry = (part: RolePart): Written | undefined => {
    const written = option(`${part}_from`);
    return written && { ...written, value: toText(written.value) };
  };
  return {
    name: render(subject),
    keywords: new Map(),
    params: new Dict(),
    vars,
    entries: { tasks: entry('tasks'), vars: entry('vars'), defaults: entry('defaults'), handlers: entry('handlers') },
    included: true,
    repeatable: flag('allow_duplicates') ?? true,
    public: flag('public'),
    validate: flag('rolespec_validate') ?? true,
    rescuable: flag('rescuable'),
  };
}
