// What the running code of a template needs from the templar.
import type { Span } from '../../errors/source.ts';
import type { Value } from '../../values/value.ts';
import type { RenderContext, TemplateEnvironment } from '../plugins.ts';
import type { Origin } from '../syntax/origin.ts';

export interface RenderServices {
  readonly environment: TemplateEnvironment;
  /** Notes that something tainted was read. */
  taint(): void;
  /** A fresh private copy of a variable. */
  variable(name: string): Value | undefined;
  variableNames(): Iterable<string>;
  /** Renders text that the author wrote. The result may be `Undefined`. */
  renderValue(origin: Origin): Value;
  /** What plugins see. `position` gives the place for their warnings. */
  context(position: () => Span | undefined, loopFolder?: string): RenderContext;
}
