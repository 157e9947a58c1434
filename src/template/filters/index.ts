// Every filter that comes with runner. A new file adds its table here.
import { remembered } from '../remembered.ts';
import { combinatoricFilters } from './combinatorics.ts';
import { commentFilters } from './comment.ts';
import type { Filters } from './define.ts';
import { dictFilters } from './dicts.ts';
import { encodingFilters } from './encoding.ts';
import { factDiffFilters } from './fact-diff.ts';
import { formatFilters } from './formats.ts';
import { hashFilters } from './hashes.ts';
import { htmlFilters } from './html.ts';
import { jsonQueryFilters } from './json-query.ts';
import { listFilters } from './lists.ts';
import { logicFilters } from './logic.ts';
import { mergingFilters } from './merging.ts';
import { addressFilters } from './network/addresses.ts';
import { subnetFilters } from './network/subnets.ts';
import { numberFilters } from './numbers.ts';
import { pathFilters } from './paths.ts';
import { pprintFilters } from './pprint.ts';
import { randomFilters } from './random.ts';
import { regexFilters } from './regex.ts';
import { secretFilters } from './secrets.ts';
import { selectionFilters } from './selection.ts';
import { setFilters } from './sets.ts';
import { sizeFilters } from './sizes.ts';
import { sortingFilters } from './sorting.ts';
import { textFilters } from './text.ts';
import { timeFilters } from './time.ts';
import { urlizeFilters } from './urlize.ts';

export const filters: Filters = {
  ...combinatoricFilters,
  ...commentFilters,
  ...dictFilters,
  ...encodingFilters,
  ...factDiffFilters,
  ...formatFilters,
  ...hashFilters,
  ...htmlFilters,
  ...jsonQueryFilters,
  ...listFilters,
  ...logicFilters,
  ...mergingFilters,
  ...addressFilters,
  ...subnetFilters,
  ...numberFilters,
  ...pathFilters,
  ...pprintFilters,
  ...randomFilters,
  ...regexFilters,
  ...remembered(secretFilters),
  ...selectionFilters,
  ...setFilters,
  ...sizeFilters,
  ...sortingFilters,
  ...textFilters,
  ...timeFilters,
  ...urlizeFilters,
};
