import { arg, decodeText, defineModule, defineStage, fail, inspectFile, requireProgram } from 'playbook-runner';
import type { Plan, Reader, Stage } from 'playbook-runner';
import { planRestore } from '../../files/restore.ts';
import { planAptUpdate } from '../../packages/manager/cache.ts';
import { edit, planEdit, readAll, type Edit } from '../shared.ts';
import { fetchPpaKey, resolvePpa } from './ppa.ts';
import { enables, fileNameFor, including, mentions, sourceOf, without } from './source-lines.ts';

const specs = {
  repo: arg.string({ required: true, doc: 'A line for sources.list, or ppa:OWNER/NAME.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the source should be there.' }),
  filename: arg.string({
    doc: 'The file in sources.list.d for a new source, without ".list". By default its URL names it.',
  }),
  mode: arg.mode({ doc: 'The permissions of a new file; otherwise 0644.' }),
  codename: arg.string({ doc: "The release to use for a PPA, in place of the host's." }),
  update_cache: arg.bool({ default: true, aliases: ['update-cache'], doc: 'Refresh the indexes after a change.' }),
  update_cache_retries: arg.int({ default: 5, doc: 'How often to try that.' }),
  update_cache_retry_max_delay: arg.int({ default: 12, doc: 'The longest pause between tries, in seconds.' }),
  validate_certs: arg.bool({ default: true, doc: "Verify Launchpad's certificate." }),
  install_python_apt: arg.bool({ default: true, doc: 'Accepted, and of no effect.' }),
};

const PARTS = '/etc/apt/sources.list.d';

export default defineModule({
  name: 'apt_repository',
  summary: "Add or remove a line in apt's sources.",
  args: specs,
  returns: {
    repo: 'The repo argument.',
    state: 'The state argument.',
    sources_added: 'The files that were created.',
    sources_removed: 'The files that were deleted.',
  },
  notes: [
    'If the indexes cannot be refreshed, the files are put back as they were.',
    'Other lines and files stay byte for byte; Ansible rewrites their spacing. A source that is enabled is not enabled again elsewhere.',
    "A PPA's key goes into a file of its own in /etc/apt/trusted.gpg.d, and the host needs no gpg. Check mode fetches it too, for the diff.",
    "Only apt's usual folders are read, whatever Dir::Etc says.",
  ],
  example: `- apt_repository:
    repo: deb [signed-by=/etc/apt/keyrings/example.gpg] https://packages.example.com/apt stable main
    filename: example`,
  async read(args, host): Promise<{ lists: Edit[]; key?: Edit }> {
    const [files, ppa] = await Promise.all([
      readAll(host, ['/etc/apt/sources.list', { folder: PARTS, ending: '.list' }]),
      args.repo.startsWith('ppa:') ? resolvePpa(host, args.repo, args.codename) : undefined,
      host.query(requireProgram('apt-get'), { reads: [] }),
    ]);
    const source = ppa?.source ?? validSource(args.repo);
    const texts = new Map(files.map(({ path, bytes }) => [path, decodeText(bytes)]));
    const holders = [...texts].filter(([, text]) => enables(text, source));
    if (args.state === 'absent') {
      return {
        lists: await Promise.all(holders.map(([path, text]) => edit(host, path, without(text, source) || undefined))),
      };
    }
    if (holders.length > 0) return { lists: [] };
    const name = `${args.filename ?? ppa?.fileName ?? fileNameFor(source)}.list`;
    const path =
      [...texts].find(([, text]) => mentions(text, source))?.[0] ?? (name.includes('/') ? name : `${PARTS}/${name}`);
    const lists = [await append(host, path, source)];
    if (!ppa) return { lists };
    const key = await fetchPpaKey(host, ppa, args.validate_certs);
    return { lists, key: await edit(host, `/etc/apt/trusted.gpg.d/${ppa.fileName}.gpg`, key) };
  },
  plan(args, { lists, key }): Plan {
    const changes = [...(key ? planEdit(key) : []), ...lists.flatMap((list) => planEdit(list, args.mode))];
    const paths = (edits: Edit[]): string[] => edits.map(({ before }) => before.path);
    return {
      changes: changes.length > 0 && args.update_cache ? [...changes, planAptUpdate(args)] : changes,
      // A source that does not work would make every later refresh fail.
      rescue: () => restore(key ? [key, ...lists] : lists),
      result: {
        repo: args.repo,
        state: args.state,
        sources_added: paths(lists.filter(({ before }) => !before.content?.length)),
        sources_removed: paths(lists.filter(({ content }) => content === undefined)),
      },
    };
  },
});

function validSource(repo: string): string {
  return (repo.trimStart().startsWith('#') ? undefined : sourceOf(repo)) ?? fail(`Invalid repository string: ${repo}`);
}

async function append(host: Reader, path: string, source: string): Promise<Edit> {
  const { before } = await edit(host, path, undefined);
  return { before, content: including(decodeText(before.content ?? Buffer.alloc(0)), source) };
}

function restore(edits: readonly Edit[]): Stage {
  return defineStage({
    read: (host) => Promise.all(edits.map(({ before }) => inspectFile(host, before.realPath, { content: true }))),
    plan: (files) => ({ changes: files.flatMap((now, index) => planRestore(now, edits[index]!.before)) }),
  });
}
