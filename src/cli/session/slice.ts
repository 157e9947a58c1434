// `--slice K/N`: a share of the hosts, for runs spread over several controllers.
import { hash } from 'node:crypto';
import type { Warn } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { tasksIn, type Play, type Task } from '../../project/model.ts';
import { builtinName } from '../../text/plugin-name.ts';
import type { Slice } from '../../report/formats/entries.ts';
import { fingerprint } from '../../values/fingerprint.ts';

/** By the name alone, so that no two slices disagree, even if the inventory changes between their starts. */
export function isInSlice(host: string, { index, count }: Slice): boolean {
  return hash('sha256', host, 'buffer').readUInt32BE() % count === index - 1;
}

/** Warns of what works on the play's hosts as a whole, of which a slice sees only its own. */
export function warnOfSlicing(plays: readonly Play[], warn: Warn): void {
  const caution = (message: string, at: Span | undefined): void => warn({ code: 'slice', message, at });
  for (const { keywords, sections, additions, vars } of plays) {
    for (const name of ['serial', 'max_fail_percentage', 'any_errors_fatal'] as const) {
      if (keywords.has(name))
        caution(`"${name}" holds within each slice, and not across them`, keywords.get(name)!.keyAt);
    }
    const othersFacts = 'hostvars has no facts or results of the hosts in other slices, unless a fact cache is shared';
    if (fingerprint(vars).includes('hostvars')) caution(othersFacts, keywords.get('vars')?.keyAt);
    for (const task of [...sections.flatMap((steps) => [...tasksIn(steps)]), ...additions.handlers.flat()]) {
      const once = task.context.keywords.get('run_once');
      if (once && once.value !== false) caution('"run_once" runs once in each slice', once.keyAt);
      if (builtinName(task.action) === 'add_host')
        caution('an added host is known only to the slice that adds it', task.at);
      if (mentionsHostvars(task)) caution(othersFacts, task.at);
    }
  }
}

function mentionsHostvars({ args, vars, loop, context }: Task): boolean {
  const written = [...args, ...context.when, ...(loop ? [loop.source] : [])];
  return fingerprint([vars, ...written.map(({ value }) => value)]).includes('hostvars');
}
