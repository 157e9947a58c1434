// A table of the firewall as planned commands would leave it.
import type { Reader } from 'playbook-runner';
import { plannedValues } from '../setting.ts';

export interface Chain {
  readonly hasRule: boolean;
  /** The chain as `iptables -S` prints it, if it is there and was asked about. */
  readonly listing: string | undefined;
}

/** Goes through what earlier tasks would do to the chain. Each left its `resource`, `verb`, `chain` and `operand`. */
export function plannedChain(
  host: Reader,
  resource: string,
  { chain, rule, isWanted }: { chain: string | undefined; rule: string; isWanted: boolean },
  { hasRule, listing }: Chain,
): Chain {
  // Whether a rule was added or deleted that may be this one in other words, or one of two that are alike.
  let isUnsure = false;
  for (const planned of plannedValues(host, resource)) {
    if (planned.resource !== resource || (chain && planned.chain && planned.chain !== chain)) continue;
    const line = `-A ${planned.chain} ${planned.operand}\n`;
    switch (planned.verb) {
      case '-N':
        listing = `${listing ?? ''}-N ${planned.chain}\n`;
        break;
      case '-X':
        listing = chain ? undefined : listing;
        break;
      case '-P':
        listing = listing?.replace(/^-P (\S+) \S+/gm, (old, name) =>
          name === planned.chain ? `-P ${name} ${planned.operand}` : old,
        );
        break;
      case '-F':
        listing = listing?.replace(/^-A (\S+) .*\n/gm, (old, name) => ((planned.chain ?? name) === name ? '' : old));
        hasRule = isUnsure = false;
        break;
      case '-D':
        listing = listing?.replace(line, '');
        hasRule &&= planned.operand !== rule;
        isUnsure ||= isWanted ? hasRule : planned.operand === rule;
        break;
      default:
        listing &&= listing + line;
        hasRule ||= planned.operand === rule;
        isUnsure = planned.operand !== rule && (isUnsure || !isWanted);
    }
  }
  if (isUnsure && rule && hasRule === isWanted) host.forecast?.dependOn([resource]);
  return { hasRule, listing };
}
