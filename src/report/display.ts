import type { Palette } from './terminal/palette.ts';

/** How much the views for people show, and in what colours. */
export interface Display {
  readonly palette: Palette;
  readonly verbosity: number;
  readonly showOk: boolean;
  readonly showSkipped: boolean;
  readonly showIncluded?: boolean;
  readonly showStats: boolean;
  readonly stream: boolean;
  readonly columns: number;
  readonly oneLine?: boolean | undefined;
  /** How a result's fields are printed. Unless `pretty` is set, the task and the verbosity decide. */
  readonly results: { readonly format: 'json' | 'yaml'; readonly pretty: boolean | undefined; readonly indent: number };
}
