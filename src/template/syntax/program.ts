// From a template's text to a function, once for each text and way of reading it.
import type { Node } from 'nunjucks/src/nodes.js';
import { withinLimits } from '../python/limits.ts';
import { Compiler } from './compiler.ts';
import { loadsOthers, needsCopies } from './copies.ts';
import { embeddedTemplates } from './embedded.ts';
import { descendantsOf, Extension, type Site, siteOf } from './nodes.ts';
import { DEFAULT_OPTIONS, type Options, readHeader } from './options.ts';
import type { Origin } from './origin.ts';
import { Parser } from './parser.ts';
import { scanExpression, scanTemplate } from './scanner.ts';
import { shadowedReads } from './shadowing.ts';

/**
 * - `value`: a string in YAML. `file`: a template file. `included`: one that another names, whose header means nothing.
 * - `expression`: has no marks around it. `conditional`: the same, but its quoted constants may be templates.
 */
export type Kind = 'value' | 'file' | 'included' | 'expression' | 'conditional';

export interface Program {
  /** What the compiler's output evaluates to. The runtime gives it its type. */
  readonly code: unknown;
  /** With the header's changes. */
  readonly options: Options;
  /** How many newlines the source ends in. */
  readonly finalNewlines: number;
  /** Whether it names one of the `VAULT_PLUGINS`, if only in quotes for `map`, or hands values to a template that may. */
  readonly asksAboutVaults: boolean;
  readonly loadsOthers: boolean;
  /** Whether the variables that it reads have to be copied for it. */
  readonly needsCopies: boolean;
  readonly extensionTags: readonly { readonly tag: string; readonly site: Site }[];
}

/** The filters and tests that can tell a `!vault` value from its text. */
export const VAULT_PLUGINS = ['to_yaml', 'to_nice_yaml', 'vault_encrypted'];

/** Spliced conditionals can differ for every host and item, so the cache starts afresh at this size. */
const MAX_CACHED = 50_000;
const caches = new Map<string, Map<string, Program>>();

export function parse(origin: Origin, kind: Kind, base = DEFAULT_OPTIONS): { tree: Node; options: Options } {
  if (kind === 'expression' || kind === 'conditional') {
    return { tree: new Parser(origin, scanExpression(origin)).parseBareExpression(), options: base };
  }
  const { options, start } = kind === 'included' ? { options: base, start: 0 } : readHeader(origin, base);
  return { tree: new Parser(origin, scanTemplate(origin, start, options, kind !== 'value')).parseAsRoot(), options };
}

export function compile(origin: Origin, kind: Kind, base = DEFAULT_OPTIONS): Program {
  const way = base === DEFAULT_OPTIONS ? kind : kind + JSON.stringify(base);
  let cache = caches.get(way);
  if (!cache || cache.size >= MAX_CACHED) caches.set(way, (cache = new Map()));
  let program = cache.get(origin.source);
  if (!program) {
    program = withinLimits(() => build(origin, kind, base), origin.at);
    cache.set(origin.source, program);
  }
  return program;
}

function build(origin: Origin, kind: Kind, base: Options): Program {
  const { tree, options } = parse(origin, kind, base);
  const compiler = new Compiler(origin, embeddedTemplates(tree, kind === 'conditional'), shadowedReads(tree));
  if (tree.typename === 'Root') compiler.emitTemplate(tree);
  else compiler.emitExpression(tree);
  // oxlint-disable-next-line no-implied-eval -- This is the compiler's output; see expression-compiler.ts.
  const define = new Function('s', `"use strict";${compiler.getCode()}`) as (sites: Site[]) => unknown;
  const all = descendantsOf(tree);
  const extensionTags = all.flatMap((node) =>
    node instanceof Extension ? [{ tag: node.tag, site: siteOf(node) }] : [],
  );
  return {
    code: define(compiler.sites),
    options,
    finalNewlines: countFinalNewlines(origin.source),
    asksAboutVaults: [...VAULT_PLUGINS, 'template_vars'].some((name) => origin.source.includes(name)),
    loadsOthers: loadsOthers(all),
    needsCopies: needsCopies(origin.source, all),
    extensionTags,
  };
}

export function countFinalNewlines(text: string): number {
  let count = 0;
  while (text[text.length - 1 - count] === '\n') count++;
  return count;
}
