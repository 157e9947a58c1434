// Filters that apply another filter or a test to each item.
import { Arguments } from '../../values/callable.ts';
import { iterate, truthy } from '../../values/compare.ts';
import type { Value } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { typeError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';
import { attributeGetter } from './attributes.ts';
import type { Filters } from './define.ts';

/** Jinja takes anything false, None included, as an empty list here. */
function itemsOf(input: Value): Value[] {
  return truthy(input) ? iterate(input) : [];
}

function selecting(keeps: boolean, byAttribute: boolean): Filter {
  return (input, { positional, named }, context) => {
    const items = itemsOf(input);
    if (items.length === 0) return [];
    if (byAttribute && positional.length === 0) throw typeError('the name of an attribute is missing');
    const get = attributeGetter(byAttribute ? positional[0]! : null);
    const [test, ...rest] = positional.slice(byAttribute ? 1 : 0);
    if (test === undefined) return items.filter((item) => truthy(get(item)) === keeps);
    const [name, args] = [expectText(test), new Arguments(rest, named)];
    return items.filter((item) => truthy(context.apply('test', name, get(item), args)) === keeps);
  };
}

export const selectionFilters: Filters = {
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),

  map(input, args, context) {
    const items = itemsOf(input);
    if (items.length === 0) return [];
    const [filter, ...rest] = args.positional;
    if (filter === undefined) {
      const [attribute, fallback] = args.bind('attribute', 'default?');
      return items.map(attributeGetter(attribute, fallback));
    }
    const [name, passed] = [expectText(filter), new Arguments(rest, args.named)];
    return items.map((item) => context.apply('filter', name, item, passed));
  },
};
