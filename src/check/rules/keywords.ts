// Checks the values of keywords.
import { KeywordReader } from '../../engine/keyword-reader.ts';
import { badLoop } from '../../engine/pipeline/loop-items.ts';
import type { Keyword } from '../../project/keywords.ts';
import type { Loop, Written } from '../../project/model.ts';
import { readRegister } from '../../project/register.ts';
import { KEYWORD_MANUAL } from '../../reference/keywords.ts';
import type { Use } from '../../template/analyse.ts';
import { Templar } from '../../template/templar.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { Encrypted, Template } from '../../values/markers.ts';
import { Scope } from '../../vars/scope.ts';
import type { ProjectScan } from '../scan/state.ts';
import type { TemplateRules, UseSite } from './templates.ts';

/** The loader validates these keywords itself. */
const STRUCTURE: readonly Keyword[] = ['tasks', 'pre_tasks', 'post_tasks', 'handlers', 'roles', 'vars', 'name'];

/** A reader for keywords that have no template in them. */
export function constantReader({ run }: ProjectScan, keywords: ReadonlyMap<Keyword, Written>): KeywordReader {
  return new KeywordReader(keywords, () => new Templar(run.templates, new Scope([], false), []));
}

/** Checks each keyword's value. Returns the variables that the values read. */
export function checkKeywords(
  scan: ProjectScan,
  templates: TemplateRules,
  keywords: ReadonlyMap<Keyword, Written>,
  site: UseSite,
): Use[] {
  const reader = constantReader(scan, keywords);
  return [...keywords].flatMap(([name, written]) => {
    const [type] = KEYWORD_MANUAL[name];
    if (STRUCTURE.includes(name)) return [];
    if (type === 'condition') return templates.conditions(written, site);
    if (type === 'register')
      return [...readRegister(written).projections.values()].flatMap((one) => templates.conditions(one, site));
    if (typeof written.value === 'object') return templates.value(written.value, site);
    scan.findings.attempt(site.level, written.at, () => {
      if (type === 'flag' || type === 'number') reader[type](name);
      else if (typeof type !== 'string') reader.choice(name, type);
    });
    return [];
  });
}

export function checkLoop(
  { findings }: ProjectScan,
  templates: TemplateRules,
  { source, lookup, control }: Loop,
  site: UseSite,
): Use[] {
  const { value } = source;
  const items = typeof value === 'string' ? literalFromText(value, () => {}) : value;
  const mayBeList = Array.isArray(items) || value instanceof Template || value instanceof Encrypted;
  if (lookup !== undefined) templates.plugin('lookup', { name: lookup, at: source.keyAt, guarded: false }, site);
  else if (!mayBeList) findings.add(site.level, badLoop(source));
  const uses = templates.value(value, site);
  return [
    // first_found passes over a name that needs an undefined variable.
    ...(lookup?.endsWith('first_found') ? uses.map((use) => ({ ...use, guarded: true, optional: true })) : uses),
    ...[...control].flatMap(([name, written]) =>
      name === 'break_when' ? templates.conditions(written, site) : templates.value(written.value, site),
    ),
  ];
}
