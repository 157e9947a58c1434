import { builtinName } from '../text/plugin-name.ts';

export const STRATEGIES = ['linear', 'free', 'host_pinned'] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** Mitogen's strategies are Ansible's own made faster, and `debug` is `linear` with a debugger. */
export function strategyNamed(name: string): Strategy | undefined {
  const plain = builtinName(name)
    .replace(/^(?:\w+\.\w+\.)?mitogen_/, '')
    .replace(/^(?:debug|mitogen)$/, 'linear');
  return STRATEGIES.find((strategy) => strategy === plain);
}

export function isDebugStrategy(name: string): boolean {
  return builtinName(name) === 'debug';
}
