// Checks the values of keywords.
import { KeywordReader } from '../../engine/keyword-reader.ts';
import { badLoop } from '../../engine/pipeline/loop-items.ts';
import type { Keyword } from '../../project/keywords.ts';
import type { Loop, Written } from '../../project/model.ts';
import { KEYWORD_MANUAL } from '../../reference/keywords.ts';
import type { Use } from '../../template/analyse.ts';
import { Templar } from '../../template/templar.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { Encrypted, Template } from '../../values/markers.ts';
import { Scope } from '../../vars/scope.ts';
import type { Survey } from '../survey/place.ts';
import type { TemplateRules, User } from './templates.ts';

/** The loader validates these keywords itself. */
const STRUCTURE: readonly Keyword[] = ['tasks', 'pre_tasks', 'post_tasks', 'handlers', 'roles', 'vars', 'name'];

/** A reader for keywords that have no template in them. */
export function constantReader({ run }: Survey, keywords: ReadonlyMap<Keyword, Written>): KeywordReader {
  return new KeywordReader(keywords, () => new Templar(run.templates, new Scope([], false), []));
}

/** Checks each keyword's value. Returns the variables that the values read. */
export function checkKeywords(
  survey: Survey,
  templates: TemplateRules,
  keywords: ReadonlyMap<Keyword, Written>,
  user: User,
): Use[] {
  const reader = constantReader(survey, keywords);
  return [...keywords].flatMap(([name, written]) => {
    const [type] = KEYWORD_MANUAL[name];
    if (STRUCTURE.includes(name)) return [];
    if (type === 'condition') return templates.conditions(written, user);
    if (typeof written.value === 'object') return templates.value(written.value, user);
    survey.findings.attempt(user.level, written.at, () => {
      if (type === 'flag' || type === 'number') reader[type](name);
      else if (typeof type !== 'string') reader.choice(name, type);
    });
    return [];
  });
}

export function checkLoop(
  { findings }: Survey,
  templates: TemplateRules,
  { source, lookup, control }: Loop,
  user: User,
): Use[] {
  const { value } = source;
  const items = typeof value === 'string' ? literalFromText(value, () => {}) : value;
  const mayBeList = Array.isArray(items) || value instanceof Template || value instanceof Encrypted;
  if (lookup !== undefined) templates.plugin('lookup', { name: lookup, at: source.keyAt, guarded: false }, user);
  else if (!mayBeList) findings.add(user.level, badLoop(source));
  const uses = templates.value(value, user);
  return [
    // first_found passes over a name that needs an undefined variable.
    ...(lookup?.endsWith('first_found') ? uses.map((use) => ({ ...use, guarded: true, optional: true })) : uses),
    ...[...control].flatMap(([name, written]) =>
      name === 'break_when' ? templates.conditions(written, user) : templates.value(written.value, user),
    ),
  ];
}
