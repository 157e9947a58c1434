import { arg, defineModule, fail, openText, type RemoteFile } from 'playbook-runner';
import { lastPart } from './shared/paths.ts';
import { findDest, DEST_RETURNS, destArgs, planCopy, type FileCopy } from './shared/copying.ts';
import { findSource } from './shared/sources.ts';

const NEWLINES = ['\n', '\r', '\r\n'];

const syntaxArgs = {
  trim_blocks: arg.bool({ default: true, doc: 'Drop the line break that follows a block tag.' }),
  lstrip_blocks: arg.bool({ default: false, doc: 'Drop the spaces and tabs before a block tag that starts its line.' }),
  block_start_string: arg.string({ doc: 'In place of {%.' }),
  block_end_string: arg.string({ doc: 'In place of %}.' }),
  variable_start_string: arg.string({ doc: 'In place of {{.' }),
  variable_end_string: arg.string({ doc: 'In place of }}.' }),
  comment_start_string: arg.string({ doc: 'In place of {#.' }),
  comment_end_string: arg.string({ doc: 'In place of #}.' }),
};

export default defineModule({
  name: 'template',
  summary: 'Render a Jinja template into a file on the host.',
  args: {
    src: arg.string({ required: true, doc: 'The template on the controller, sought in templates/ first.' }),
    ...destArgs,
    ...syntaxArgs,
    directory_mode: arg.mode({ doc: 'The permissions of folders that are created.' }),
    remote_src: arg.bool({ doc: 'Has no effect: the template is always on the controller.' }),
    local_follow: arg.bool({ doc: 'Has no effect.' }),
    decrypt: arg.bool({ doc: 'Has no effect: a vault is always opened.' }),
    newline_sequence: arg.string({ default: '\n', doc: "What ends the template's own lines: \\n, \\r or \\r\\n." }),
    output_encoding: arg.string({ default: 'utf-8', doc: "The file's encoding. The template is always in UTF-8." }),
  },
  returns: DEST_RETURNS,
  example: `- template:
    src: nginx.conf.j2
    dest: /etc/nginx/nginx.conf
    mode: '0644'
    validate: nginx -t -c %s`,
  async read(args, host, task): Promise<FileCopy> {
    const newline = args.newline_sequence.replace('\\r', '\r').replace('\\n', '\n');
    if (!NEWLINES.includes(newline)) fail('newline_sequence needs to be one of: \\n, \\r or \\r\\n');
    const { path: src, stat } = findSource(task, args.src, 'templates');
    const syntax = Object.keys(syntaxArgs).map((name) => [name, args[name as keyof typeof syntaxArgs]] as const);
    const jinja = { ...Object.fromEntries(syntax), newline_sequence: newline };
    const render = (): Promise<string> =>
      task.rendering(() => task.renderFile(src, { variables: { template_destpath: args.dest }, jinja }));
    const find = (): Promise<RemoteFile> => findDest(args, host, task, lastPart(src));
    const isNew = (): Promise<boolean> => find().then(({ exists, unknown }) => !exists && !unknown?.kind);
    const text = (await (host.forecast?.unlessUnknown(render, isNew) ?? render())) ?? '(not known before the run)\n';
    const content = openText(undefined, args.output_encoding || 'utf-8').save(text);
    return { before: await find(), content, src, mode: stat.mode };
  },
  plan: planCopy,
});
