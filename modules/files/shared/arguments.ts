// Arguments that several of the file modules take.
import { arg, type ArgsOf, type fileArgs, type InspectOptions } from 'playbook-runner';

type Attributes = Omit<ArgsOf<typeof fileArgs>, 'unsafe_writes'>;

/** The owner, mode and other attributes among a module's arguments. */
export function attributesOf({
  owner,
  group,
  mode,
  seuser,
  serole,
  setype,
  selevel,
  attributes,
}: Attributes): Attributes {
  return { owner, group, mode, seuser, serole, setype, selevel, attributes };
}

export const checksumAlgorithmArg = arg.choice(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'], {
  default: 'sha1',
  aliases: ['checksum', 'checksum_algo'],
  doc: 'The kind of checksum.',
});

export const backupArg = arg.bool({ default: false, doc: 'Keep the old file beside it, under a name with the date.' });
export const validateArg = arg.string({
  doc: 'A command, with %s for the new file, that must succeed before it is installed. No shell runs it.',
});

type Uses = NonNullable<InspectOptions['uses']>;

/** What a task with these arguments compares, for `inspectFile`. A plan need not know the rest. */
export function usedBy(args: Attributes, ...more: (Uses[number] | false | undefined)[]): Uses {
  const { owner, group, mode, seuser, serole, setype, selevel, attributes } = args;
  const given = { owner, group, mode, context: seuser ?? serole ?? setype ?? selevel, flags: attributes };
  const aspects = (Object.keys(given) as (keyof typeof given)[]).filter((aspect) => given[aspect] !== undefined);
  return ['kind', ...aspects, ...more.filter((aspect) => typeof aspect === 'string')];
}
