import * as nodes from 'nunjucks/src/nodes.js';
import type { Node } from 'nunjucks/src/nodes.js';
import { CHANGING_METHODS } from '../python/methods/changes.ts';
import { LOOKUP_FUNCTIONS } from './embedded.ts';

const CHANGING_NAME = new RegExp(`[.'"]\\s*(?:${[...CHANGING_METHODS].join('|')})\\b`);
const HARMLESS_FUNCTIONS = new Set([...LOOKUP_FUNCTIONS, 'range', 'dict', 'namespace', 'now', 'undef']);
const LOADING = new Set(['Include', 'Import', 'FromImport', 'Extends']);

/** Whether a template might change a list or dict, or tell it from an equal one, as `sameas` and YAML's anchors do. */
export function needsCopies(source: string, all: readonly Node[]): boolean {
  return (
    CHANGING_NAME.test(source) || /sameas|to_(nice_)?yaml/.test(source) || loadsOthers(all) || all.some(callsUnknown)
  );
}

export function loadsOthers(all: readonly Node[]): boolean {
  return all.some((node) => LOADING.has(node.typename));
}

function callsUnknown(node: Node): boolean {
  if (node.typename !== 'FunCall') return false;
  const { name } = node as nodes.FunCall;
  return name instanceof nodes.Symbol ? !HARMLESS_FUNCTIONS.has(name.value) : name.typename !== 'Attr';
}
