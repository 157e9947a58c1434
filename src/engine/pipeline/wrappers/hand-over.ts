// A task that needs more than one of runner's partial modules has is run by the collection's own, through the bridge.
import { handOverText, noBridgeError } from '../../../project/modules/partial.ts';
import { declaredName } from '../../../sdk/args/convert.ts';
import { ArgumentError, type Gap } from '../../../sdk/args/validate.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { Unsupported } from '../../../sdk/unsupported.ts';
import { namesCredential } from '../../../values/everyday.ts';
import { uncheckedCall, type Call } from '../call.ts';
import type { Next } from '../wrapper.ts';

export function handOver(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  return call.entry.original ? runOrHandOver(call, next) : next(call);
}

async function runOrHandOver(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  const hadBegun = call.change.begun;
  try {
    return await next(call);
  } catch (error) {
    const gap = gapOf(error);
    // The other module would not report what this one has changed already.
    if (!gap || call.change.begun !== hadBegun) throw error;
    maskUndeclaredSecrets(call);
    const entry = call.entry.original!();
    if (entry.origin === 'missing') throw noBridgeError(call.entry, entry, gap);
    call.step.run.emit({ type: 'notice', verbosity: 1, text: `<${call.step.host}> ${handOverText(call.entry, gap)}` });
    return next({ ...uncheckedCall(call), entry, module: await entry.load(), caller: call });
  }
}

function gapOf(error: unknown): Gap | undefined {
  if (error instanceof ArgumentError) return error.gap;
  return error instanceof Error && error.cause instanceof Unsupported ? { what: error.cause.what } : undefined;
}

/** The declared ones are masked already, and the Python module names its own only once it has run. */
function maskUndeclaredSecrets({ step, module, given }: Call): void {
  const { secrets } = step.run.options.variables.templates;
  for (const [name, { value }] of given)
    if (!declaredName(module.args, name) && namesCredential(name)) step.collecting(() => secrets.add(value));
}
