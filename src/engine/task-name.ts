import { RunnerError } from '../errors/error.ts';
import type { Written } from '../project/model.ts';
import { pieceOf } from '../project/written.ts';
import { toText } from '../values/print.ts';
import type { Value } from '../values/value.ts';
import { orElse, type Step } from './pipeline/step.ts';

/** As in Ansible, a part that cannot be rendered, such as `{{ item }}`, is replaced by the reason. */
export function renderName(step: Step, name: Written): Value {
  let errors = 0;
  const renderPart = (part: string): string => {
    try {
      return toText(step.render(pieceOf(name, part)));
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      return `<< error ${++errors} - ${error.message} >>`;
    }
  };
  return orElse(undefined, () => step.render(name)) ?? toText(name.value).replace(/\{\{.*?\}\}/gs, renderPart);
}
