// A file that is JSON is read as JSON, where `1e3` is a number and tabs may indent. That is also much faster.
import { RunnerError } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { parseJson } from '../json.ts';
import { authored, hasTemplateMarks } from '../markers.ts';
import { keySpan, recordPositions, spanOf, valueSpan } from '../positions.ts';
import { toText } from '../print.ts';
import { Dict, type Value } from '../value.ts';
import { Constructor } from './construct.ts';
import { vaultValue, type YamlOptions } from './options.ts';
import { composeDocuments } from './syntax.ts';

/** The same container as the YAML parser reads it, for its positions. It is parsed only if one is asked for. */
type YamlEquivalent = () => Dict | Value[] | undefined;

/** The file's value, or undefined if it is not JSON. */
export function readJsonFile(file: SourceFile, options: YamlOptions): Value | undefined {
  const parsed = attempt(() => parseJson(file.text.replace(/^\uFEFF/, '')));
  if (parsed === undefined) return undefined;
  const whole: Span = { file, start: 0, end: file.text.length };
  let asYaml: Value[] | undefined;

  function readAsYaml(): Value[] {
    return (asYaml ??= [attempt(() => new Constructor(file, {}).build(composeDocuments(file)[0]!.contents)) ?? null]);
  }

  function adopt(value: Value, parent: YamlEquivalent, key: Value): Value {
    if (typeof value === 'string') {
      return options.authored && hasTemplateMarks(value) ? authored(value, place(parent, key)) : value;
    }
    if (!Array.isArray(value) && !(value instanceof Dict)) return value;
    const equivalent: YamlEquivalent = () => memberOf(parent(), key);
    if (Array.isArray(value))
      return located(
        value.map((item, index) => adopt(item, equivalent, index)),
        equivalent,
      );
    const [unsafe, envelope] = [value.get('__ansible_unsafe'), value.get('__ansible_vault')];
    if (typeof unsafe === 'string') return unsafe;
    if (typeof envelope === 'string') return vaultValue(envelope, () => place(parent, key), options);
    const dict = new Dict();
    for (const [name, item] of value) dict.set(adopt(name, equivalent, name), adopt(item, equivalent, name));
    return located(dict, equivalent);
  }

  function place(equivalent: YamlEquivalent, key: Value): Span {
    const container = equivalent();
    return (container && valueSpan(container, key)) ?? whole;
  }

  function located(container: Dict | Value[], equivalent: YamlEquivalent): Value {
    recordPositions(container, {
      get whole() {
        const found = equivalent();
        return (found && spanOf(found)) ?? whole;
      },
      member(key) {
        const found = equivalent();
        if (!(found instanceof Dict)) return { value: place(equivalent, key) };
        const at = keySpan(found, toText(key));
        return at && { key: at, value: place(equivalent, toText(key)) };
      },
    });
    return container;
  }

  return adopt(parsed, readAsYaml, 0);
}

function memberOf(container: Dict | Value[] | undefined, key: Value): Dict | Value[] | undefined {
  const member = container instanceof Dict ? container.get(key) : container?.[Number(key)];
  return member instanceof Dict || Array.isArray(member) ? member : undefined;
}

function attempt(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RunnerError) return undefined;
    throw error;
  }
}
