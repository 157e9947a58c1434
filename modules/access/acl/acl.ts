import { posix } from 'node:path';
import { arg, Data, defineModule, fail, inspectFile, requireProgram, sh, Unsupported } from 'playbook-runner';
import type { ArgsOf, Forecast, Reader, RemoteFile, Script } from 'playbook-runner';
import { queryTool } from '../../system/setting.ts';
import { edited, parseListing, textOf, unescaped, type Edit, type FileAcl } from './entries.ts';
import { plannedAcl, setAcl, shownLines } from './operation.ts';

const TYPES = ['group', 'mask', 'other', 'user'] as const;

const specs = {
  path: arg.path({ required: true, aliases: ['name'], doc: 'The file or folder.' }),
  state: arg.choice(['absent', 'present', 'query'], {
    default: 'query',
    doc: 'Whether the entry should be there. query only reads the list.',
  }),
  etype: arg.choice(TYPES, { doc: "The entry's type." }),
  entity: arg.string({ default: '', doc: "Its user or group. Without one, it is the file's own." }),
  permissions: arg.string({ doc: 'Such as rwx, rX or 5.' }),
  entry: arg.string({ doc: 'Those three in one, such as user:ann:rw or default:group:web:rx.' }),
  default: arg.bool({ default: false, doc: 'Work on the list that new files in a folder get.' }),
  recursive: arg.bool({ default: false, aliases: ['recurse'], doc: 'Work on all that a folder holds too.' }),
  follow: arg.bool({ default: true, doc: 'Follow path if it is a link.' }),
  recalculate_mask: arg.choice(['default', 'mask', 'no_mask'], {
    default: 'default',
    doc: 'Whether the mask is set to cover all entries: unless it is the entry, always, or never.',
  }),
};

type Args = ArgsOf<typeof specs>;

interface Request {
  readonly type: string;
  readonly entity: string;
  readonly permissions: string | undefined;
  readonly isDefault: boolean;
}

interface Found extends FileAcl {
  readonly isFolder: boolean;
}

export default defineModule({
  name: 'acl',
  summary: "Read, add or remove an entry of a file's POSIX access control list.",
  args: specs,
  returns: { acl: 'The lines of the list.', msg: 'The entry and its state.' },
  notes: ['With recursive, each file is put right. Ansible does nothing if any one of them needs no change.'],
  example: `- ansible.posix.acl:
    path: /srv/shop
    etype: group
    entity: web
    permissions: rX
    recursive: true
    state: present`,
  async read(args, host) {
    const request = requestOf(args);
    const file = await inspectFile(host, args.path, { follow: true, uses: ['kind', 'mode'] });
    if (!file.exists) fail('Path not found or not accessible.');
    if (request?.isDefault && !file.isFolder && !args.recursive) fail('Only directories can have default ACLs');
    const path = posix.resolve((await host.account()).cwd, file.realPath);
    const isSkipped = file.link !== undefined && !args.follow;
    const [files, name] = await Promise.all([
      isSkipped ? [] : readLists(host, args, path, file),
      request && canonicalName(host, request),
    ]);
    return { request, name, path, files, guessedAfter: host.forecast && changedAbove(host.forecast, path) };
  },
  plan(args, { request, name, path, files, guessedAfter }, task) {
    if (!request && args.permissions)
      task.warn('Without state: present, acl only reads the list and sets no permissions.');
    const isDefault = request?.isDefault ?? args.default;
    const acl = guessedAfter === undefined ? shownLines(files, isDefault) : Data.unknown(guessedAfter);
    if (!request) return { changes: [], result: { msg: 'current acl', acl } };
    const { type, entity, permissions } = request;
    const edit: Edit = { entry: `${type}:${name}`, permissions, isDefault, mask: args.recalculate_mask };
    const changed = files.flatMap(({ path, special, acl, isFolder }) => {
      const after = edited(acl, isFolder, edit);
      return textOf(after) === textOf(acl) ? [] : { path, special, before: [...acl], after: [...after] };
    });
    const entry = [type, entity, permissions ?? []].flat().join(':');
    const result = { msg: `${entry} is ${args.state}`, acl };
    if (changed.length === 0) return { changes: [], result };
    const { recursive } = args;
    const mask = { default: false, mask: '--mask', no_mask: '--no-mask' } as const;
    const options = [isDefault && '-d', recursive && '-R', mask[edit.mask], permissions === undefined ? '-x' : '-m'];
    const setfacl = sh`setfacl ${options} ${entry} ${path}`;
    const getfacl = listing(path, recursive);
    return { changes: [setAcl.plan({ path, setfacl, getfacl, isDefault, recursive, files: changed })], result };
  },
});

function requestOf(args: Args): Request | undefined {
  const { state, entry } = args;
  if (state === 'query') {
    if (args.recursive) fail("'recursive' cannot be set when state is query");
    if (args.recalculate_mask !== 'default') fail("'recalculate_mask' cannot be set when state is query");
    if (entry) fail("'entry' cannot be set when state is query");
    return undefined;
  }
  if (entry && (args.etype || args.entity || args.permissions))
    fail("'entry' cannot be given together with 'entity', 'etype' or 'permissions'");
  if (state === 'absent' && args.permissions) fail("'permissions' cannot be set when state is absent");
  const hasPrefix = /^d/i.test(entry ?? '');
  const [given = '', entity = '', permissions, ...rest] = entry
    ? entry.split(':').slice(hasPrefix ? 1 : 0)
    : [args.etype, args.entity, args.permissions];
  const type = TYPES.find((one) => one[0] === given[0]?.toLowerCase());
  if (!type || rest.length > 0)
    fail(entry ? `"${entry}" is not of the form [default:]type:entity:permissions` : "'etype' must be set");
  // setfacl would take what follows for a further entry.
  if (/[,:\r\n]/.test(entity) || (entity && (type === 'mask' || type === 'other')))
    fail(`"${entity}" cannot be the entity of a ${type} entry`);
  if (state === 'absent' && !entity) {
    if (entry) throw new Unsupported('removing an entry that names no user or group');
    fail("'entity' must be set when state is absent");
  }
  if (state === 'present' && !/^([-rwxX]+|0*[0-7])$/.test(permissions ?? ''))
    fail(`The permissions must be letters of rwxX or one octal digit, and are "${permissions ?? ''}"`);
  return {
    type,
    entity,
    permissions: state === 'present' ? permissions : undefined,
    isDefault: hasPrefix || args.default,
  };
}

function listing(path: string, recursive: boolean): Script {
  return sh`getfacl --absolute-names ${recursive && '-R'} ${path}`;
}

async function readLists(host: Reader, { recursive }: Args, path: string, file: RemoteFile): Promise<Found[]> {
  const { forecast } = host;
  const isTree = recursive && file.isFolder;
  const isPlanned = forecast?.changedBy(`file:${path}`) !== undefined;
  const nearestFolder = sh`folder=${path}; while folder=\${folder%/*}; [ ! -d "$folder/" ]; do :; done`;
  const [lists, folders, above] = await Promise.all([
    queryTool(
      host,
      sh`${requireProgram('getfacl')}; ${isPlanned && sh`[ -e ${path} ] || exit 0;`} ${listing(path, isTree)}`,
    ),
    isTree ? host.query(sh`[ ! -e ${path} ] || find ${path} -type d -print0`, { reads: [] }) : undefined,
    isPlanned ? queryTool(host, sh`${nearestFolder}; getfacl --absolute-names "$folder/"`, { ok: 'any' }) : undefined,
  ]);
  const isFolder = new Set(folders?.stdout.split('\0'));
  const [top, ...members] = parseListing(lists.stdout);
  const found = [
    { ...top!, path, special: file.stat!.mode & 0o7000, isFolder: file.isFolder },
    ...members.map((one) => ({ ...one, isFolder: isFolder.has(one.path) })),
  ];
  if (!forecast) return found;
  const task = isTree ? forecast.changedBy(`file:${path}/*`) : undefined;
  if (task) forecast.approximate(`"${task}" would change what ${path} holds`, task);
  const inherited = parseListing(above?.stdout ?? '')[0]?.acl;
  return found.map((one, index) => {
    const stat = index === 0 ? file.stat : undefined;
    return { ...one, lines: one.lines ?? [], acl: plannedAcl(forecast, { path: one.path, stat }, one.acl, inherited) };
  });
}

/** The task after which the real host's listing is not the one that the run will find. */
function changedAbove(forecast: Forecast, path: string): string | undefined {
  return forecast.changedBy('acl:*', `file:${path}/*`);
}

/** The name by which getfacl lists the entity, which may be given by its number or by another of its names. */
async function canonicalName(host: Reader, { type, entity }: Request): Promise<string> {
  const name = unescaped(entity.trim());
  if (name === '') return '';
  const table = type === 'user' ? 'passwd' : 'group';
  const script = sh`id=$(getent ${table} -- ${name} | cut -d : -f 3); [ -z "$id" ] || getent ${table} "$id" | cut -d : -f 1`;
  const found = (await host.query(script, { reads: [] })).stdout.trim();
  const planned = host.forecast?.accounts.get(`${type}:${name}`);
  host.forecast?.doubtIfUnknown(`${type}:${name}`);
  if (planned !== null && (found || planned || /^\d+$/.test(name))) return found || name;
  host.forecast?.dependOn(['package:*', `${type}:*`]);
  return fail(`There is no ${type} ${name}`);
}
