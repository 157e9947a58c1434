// A JSON Schema (draft 7, which editors know best) of playbooks and task files.
import type { SchemaObject } from 'ajv';
import { KEYWORDS, LOOP_CONTROLS, REPETITION, type Keyword } from '../project/keywords.ts';
import { META_ACTIONS, STATEMENT_ARGUMENTS } from '../project/statements.ts';
import { KEYWORD_MANUAL, type KeywordType } from './keywords.ts';
import { shortName, type NamedModule } from './manual.ts';
import { BASIC_DEFINITIONS, branch, orComputed, ref, writtenArgumentsSchema } from './module-schema.ts';

type Schemas = Record<string, SchemaObject>;

const SCALAR = ['string', 'number', 'boolean', 'null'];
const LOOPS = { '^with_': { description: 'Run once for each result of this lookup.' } };

export function playbookSchema(modules: readonly NamedModule[], root: 'playbook' | 'tasks'): SchemaObject {
  const actions = actionDefinitions(modules);
  const keywords = Object.entries(KEYWORD_MANUAL).map(([name, [type, description]]) => [
    `keyword.${name}`,
    { description, ...keywordSchema(type) },
  ]);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: root === 'playbook' ? 'A playbook for runner' : 'A file of tasks or handlers for runner',
    ...(root === 'playbook' ? { type: 'array', minItems: 1, items: ref('entry') } : listOf('step')),
    definitions: {
      ...BASIC_DEFINITIONS,
      ...structure(actions.spellings),
      ...Object.fromEntries(keywords),
      ...actions.definitions,
    },
  };
}

function structure(actions: Schemas): Schemas {
  const importKeys = builtinSpellings('import_playbook', 'include');
  const imported = { type: 'string', description: 'A playbook whose plays run here.' };
  const taskKeys = { ...keywordsOf(KEYWORDS.task), ...actions };
  return {
    entry: branch(hasAnyOf(importKeys), ref('import'), ref('play')),
    import: closed({
      ...keywordsOf(KEYWORDS.import_playbook),
      ...Object.fromEntries(importKeys.map((key) => [key, imported])),
    }),
    play: { ...closed(keywordsOf(KEYWORDS.play)), required: ['hosts'] },
    // Other keys are the role's parameters.
    role: { type: ['string', 'object'], properties: keywordsOf(KEYWORDS.role) },
    step: branch(hasAnyOf(['block', 'rescue', 'always']), ref('block'), ref('task')),
    block: { ...closed(keywordsOf([...KEYWORDS.block, ...REPETITION])), patternProperties: LOOPS, required: ['block'] },
    // An unknown key may be a module that the bridge runs, unless the task has a module already.
    task: {
      type: 'object',
      properties: taskKeys,
      patternProperties: LOOPS,
      ...branch(hasAnyOf([...Object.keys(actions), 'action', 'local_action']), {
        propertyNames: { anyOf: [{ enum: Object.keys(taskKeys) }, { pattern: '^with_' }] },
      }),
    },
  };
}

function actionDefinitions(modules: readonly NamedModule[]): { definitions: Schemas; spellings: Schemas } {
  const definitions: Schemas = {};
  const spellings: Schemas = {};
  const add = (name: string, schema: SchemaObject, names: readonly string[]): void => {
    definitions[`module.${name}`] = schema;
    for (const spelling of names) spellings[spelling] = ref(`module.${name}`);
  };
  for (const { names, module } of modules.filter(({ path }) => path === undefined)) {
    add(names[0]!, writtenArgumentsSchema(module), [...names, ...builtinSpellings(...names.map(shortName))]);
  }
  // The project's own come later, since they win a clash of names.
  for (const { names, module } of modules.filter(({ path }) => path !== undefined)) {
    add(names[0]!, writtenArgumentsSchema(module), [...names, ...names.map((name) => `ansible.legacy.${name}`)]);
  }
  for (const [name, args] of Object.entries(STATEMENT_ARGUMENTS)) {
    const named = { ...closed(Object.fromEntries(args.map((arg) => [arg, {}]))), type: ['object', 'string'] };
    add(name, name === 'meta' ? orComputed({ enum: META_ACTIONS }) : named, builtinSpellings(name));
  }
  return { definitions, spellings };
}

function keywordSchema(type: KeywordType): SchemaObject {
  if (typeof type !== 'string') return orComputed({ enum: type });
  switch (type) {
    case 'flag':
    case 'number':
      return { allOf: [ref(type)] };
    case 'text':
      return { type: SCALAR };
    case 'texts':
    case 'condition':
      return { type: [...SCALAR, 'array'], items: { type: [...SCALAR, 'array'] } };
    case 'dicts':
      return orComputed({ type: ['object', 'array'] });
    case 'list':
      return orComputed({ type: 'array' });
    case 'tasks':
      return listOf('step');
    case 'roles':
      return listOf('role');
    case 'loop_control':
      return { ...closed(Object.fromEntries(LOOP_CONTROLS.map((name) => [name, {}]))), type: ['object', 'null'] };
    case 'register':
      return { type: ['string', 'object', 'null'], additionalProperties: { type: 'string' } };
    case 'any':
      return {};
  }
}

function keywordsOf(names: readonly Keyword[]): Schemas {
  return Object.fromEntries(names.map((name) => [name, ref(`keyword.${name}`)]));
}

function builtinSpellings(...names: string[]): string[] {
  return names.flatMap((name) => [name, `ansible.builtin.${name}`, `ansible.legacy.${name}`]);
}

function listOf(definition: string): SchemaObject {
  return { type: ['array', 'null'], items: ref(definition) };
}

function closed(properties: Schemas): SchemaObject {
  return { type: 'object', properties, additionalProperties: false };
}

function hasAnyOf(keys: readonly string[]): SchemaObject {
  return { type: 'object', not: { propertyNames: { not: { enum: keys } } } };
}
