import type { Reader } from '../../host/host.ts';
import type { Arg, ArgSpecs } from './arg.ts';

/** Expands `~` and `$NAME` in every path argument, in place. Arguments without them never touch the host. */
export async function expandPaths(specs: ArgSpecs, args: Record<string, unknown>, host: Reader): Promise<void> {
  for (const [name, value] of Object.entries(args)) {
    const spec = specs[name];
    if (spec && needsExpanding(spec, value)) args[name] = await expand(spec, value, host);
  }
}

function needsExpanding({ shape }: Arg, value: unknown): boolean {
  if (shape.kind === 'list') return (value as unknown[]).some((item) => needsExpanding(shape.element, item));
  return shape.kind === 'object' || (shape.kind === 'path' && /^~|\$/.test(value as string));
}

async function expand({ shape }: Arg, value: unknown, host: Reader): Promise<unknown> {
  if (shape.kind === 'list') return Promise.all((value as unknown[]).map((item) => expand(shape.element, item, host)));
  if (shape.kind !== 'object') return host.expand(value as string);
  const fields = { ...(value as object) };
  await expandPaths(shape.fields, fields, host);
  return fields;
}
