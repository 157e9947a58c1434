// What the modules that edit a file in place have in common.
import {
  arg,
  fail,
  fileArgs,
  inspectFile,
  planFile,
  planLink,
  requireEditable,
  writtenBy,
  type ArgsOf,
} from 'playbook-runner';
import type { Fields, Plan, Reader, RemoteFile } from 'playbook-runner';
import { attributesOf, backupArg, usedBy, validateArg } from './arguments.ts';
import { attributesDiff, contentDiff } from './diffs.ts';

export const editArgs = {
  path: arg.path({
    required: true,
    aliases: ['dest', 'destfile', 'name'],
    doc: 'The file to edit. A link is followed.',
  }),
  encoding: arg.string({ default: 'utf-8', doc: "The file's encoding." }),
  backup: backupArg,
  validate: validateArg,
  ...fileArgs,
};

export const EDIT_NOTES = [
  'A byte order mark, CRLF line endings and bytes that are not valid text are kept, and new lines get the usual ending of the file. Ansible turns CRLF into LF.',
];

type EditArgs = ArgsOf<typeof editArgs>;

export async function readForEdit(args: EditArgs, host: Reader): Promise<RemoteFile> {
  const { path, owner, group, attributes } = args;
  const file = await inspectFile(host, path, {
    content: true,
    follow: true,
    owner,
    group,
    attributes,
    uses: usedBy(args, 'content'),
  });
  if (file.isFolder) fail(`Path ${path} is a directory !`, { rc: 256 });
  return requireEditable(file);
}

export interface Edit {
  /** The new content, or undefined to leave it. */
  readonly content: Buffer | undefined;
  readonly msg: string;
  /** Further fields of the result, given the name of the backup if one was made. */
  readonly fields?: (backup: string | undefined) => Fields;
}

export function planEdit(args: EditArgs, before: RemoteFile, { content, msg, fields }: Edit): Plan {
  const { backup, validate, unsafe_writes } = args;
  const settings = attributesOf(args);
  const isEdited = content !== undefined && !before.content?.equals(content);
  const describe = (adjusted: boolean): string =>
    [isEdited && msg, adjusted && 'ownership, perms or SE linux context changed'].filter(Boolean).join(' and ');
  // As in Ansible, the content goes through a link but the attributes go to the link itself.
  const { link } = before;
  const onLink = link ? planLink(before, { ...settings, target: link.target }) : [];
  const adjustments = link ? onLink : planFile(before, settings);
  const adjusted = adjustments.length > 0;
  const changes = planFile(before, {
    content: isEdited ? content : undefined,
    backup,
    validate,
    unsafe_writes,
    createParents: true,
    ...(!link && settings),
  });
  return {
    changes: [...changes, ...onLink],
    report(outputOf) {
      const done = writtenBy(changes, outputOf);
      const msg = describe(link ? adjusted : (done?.adjusted ?? adjusted));
      return { backup_file: undefined, ...fields?.(done?.backup), msg };
    },
    result: { ...fields?.(undefined), msg: describe(adjusted) },
    diff: (asked) => [contentDiff(before, content, asked), attributesDiff(before, adjustments)],
  };
}
