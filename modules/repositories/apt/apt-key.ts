import {
  arg,
  defineModule,
  download,
  fail,
  inspectFile,
  sh,
  succeeds,
  withoutLogin,
  type ArgsOf,
  type Plan,
  type Reader,
} from 'playbook-runner';
import { hasId, joinKeys, parseKeys, plainId, requireKeys, type Certificate } from '../openpgp.ts';
import { edit, planEdit, readAll, type Edit } from '../shared.ts';
import { receiveKey } from './keyserver.ts';

const specs = {
  id: arg.string({ doc: "The key's fingerprint or ID. With it, a key that is there is not downloaded again." }),
  url: arg.string({ doc: 'Where the host downloads the key.' }),
  data: arg.string({ doc: 'The key itself, armored.' }),
  file: arg.path({ doc: 'A file on the host that holds the key.' }),
  keyserver: arg.string({ doc: 'A keyserver to ask for id.' }),
  keyring: arg.path({ doc: 'The keyring to use, in place of all that apt trusts.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the key should be there.' }),
  validate_certs: arg.bool({ default: true, doc: "Verify the server's certificate." }),
};

type Args = ArgsOf<typeof specs>;

interface Keyring {
  readonly path: string;
  readonly keys: readonly Certificate[];
}

interface State {
  readonly id: string;
  readonly before: readonly Keyring[];
  readonly after: readonly Keyring[];
  readonly edits: readonly Edit[];
}

const MAIN_KEYRING = '/etc/apt/trusted.gpg';

export default defineModule({
  name: 'apt_key',
  summary: 'Add or remove a key that apt trusts.',
  args: specs,
  exclusive: [['data', 'file', 'keyserver', 'url']],
  returns: {
    id: 'The ID that was given, or found in the key.',
    key_id: 'The same, in upper case.',
    fp: 'Its last 16 digits.',
    short_id: 'Its last 8 digits.',
    before: 'The IDs in the keyrings before.',
    after: 'The IDs now, if they changed.',
  },
  notes: [
    'The host needs neither apt-key nor gpg. A key that has expired is replaced by the one given, without merging.',
    'A whole fingerprint in id must match wholly, and nothing is added unless the key has that id.',
    'apt 3 no longer reads /etc/apt/trusted.gpg, so there a key goes into /etc/apt/trusted.gpg.d/ID.gpg. Ansible fails, for want of apt-key.',
  ],
  example: `- apt_key:
    url: https://packages.example.com/key.asc
    keyring: /etc/apt/keyrings/example.gpg`,
  async read(args, host): Promise<State> {
    if (args.keyserver && !args.id) fail('Missing key_id, required with keyserver.');
    const [rings, given, isMainIgnored] = await Promise.all([
      readKeyrings(args, host),
      args.id ? undefined : obtain(args, host),
      args.state === 'present' && (args.keyring ?? MAIN_KEYRING) === MAIN_KEYRING && ignoresMainKeyring(host),
    ]);
    if (isMainIgnored && args.keyring)
      fail(
        `This host's apt does not read ${MAIN_KEYRING}`,
        {},
        `Leave keyring out, or name a file in ${MAIN_KEYRING}.d.`,
      );
    const before = rings.filter(({ path }) => !isMainIgnored || path !== MAIN_KEYRING);
    const id = given?.[0]?.ids[0] ?? plainId(args.id ?? '');
    if (!/^([\dA-F]{8}|[\dA-F]{16,})$/.test(id)) fail('Invalid key_id', { id: args.id });
    const target = args.keyring ?? (isMainIgnored ? `${MAIN_KEYRING}.d/${id.slice(-16)}.gpg` : MAIN_KEYRING);
    const isThere = before.some(({ keys }) => keys.some((key) => !key.expired && hasId(key, id)));
    const after =
      args.state === 'absent'
        ? before.map((ring) => ({ ...ring, keys: ring.keys.filter((key) => !hasId(key, id)) }))
        : isThere
          ? before
          : added(before, target, given ?? (await obtain(args, host)), id);
    const old = (path: string): Buffer => joinKeys(before.find((ring) => ring.path === path)?.keys ?? []);
    const edits = after
      .filter(({ path, keys }) => !joinKeys(keys).equals(old(path)))
      .map(({ path, keys }) => {
        const isEmptied = keys.length === 0 && path.startsWith(`${MAIN_KEYRING}.d/`);
        return edit(host, path, isEmptied ? undefined : joinKeys(keys, path.endsWith('.asc')));
      });
    return { id, before, after, edits: await Promise.all(edits) };
  },
  plan(args, { id, before, after, edits }): Plan {
    const ids = (rings: readonly Keyring[]): string[] =>
      rings
        .flatMap(({ keys }) => keys.flatMap((key) => (key.expired ? [] : key.ids)))
        .map((own) => (id.length === 8 ? own.slice(-8) : own));
    const changes = edits.flatMap((one) => planEdit(one));
    const names = { id: args.id ?? id, key_id: id, fp: id.slice(-16), short_id: id.slice(-8) };
    return { changes, result: { ...names, before: ids(before) }, report: () => ({ after: ids(after) }) };
  },
});

/** Since apt 2.9.24 that setting has no default. */
function ignoresMainKeyring(host: Reader): Promise<boolean> {
  return succeeds(host, sh`set=$(apt-config shell file Dir::Etc::trusted) && [ -z "$set" ]`, []);
}

async function readKeyrings({ keyring }: Args, host: Reader): Promise<Keyring[]> {
  const parts = ['.gpg', '.asc'].map((ending) => ({ folder: `${MAIN_KEYRING}.d`, ending }));
  const files = await readAll(host, keyring ? [keyring] : [MAIN_KEYRING, ...parts]);
  return files.map(({ path, bytes }) => {
    const keys = parseKeys(bytes);
    if (!keys && path === (keyring ?? MAIN_KEYRING)) fail(`${path} is not a keyring that apt can read`);
    return { path, keys: keys ?? [] };
  });
}

async function obtain(
  { url, data, file, keyserver, id = '', validate_certs }: Args,
  host: Reader,
): Promise<Certificate[]> {
  if (keyserver) return receiveKey(host, keyserver, plainId(id), validate_certs);
  if (url) return requireKeys(await download(host, url, validate_certs), withoutLogin(url));
  if (data) return requireKeys(Buffer.from(data), 'data');
  if (!file) fail('No key to add: give one of url, data, file and keyserver');
  return requireKeys(
    (await inspectFile(host, file, { content: true })).content ?? fail(`${file} does not exist`),
    file,
  );
}

function added(rings: readonly Keyring[], path: string, keys: readonly Certificate[], id: string): Keyring[] {
  if (!keys.some((key) => hasId(key, id)))
    fail(`The key does not have the id ${id}`, { found: keys.map(({ ids }) => ids[0]) });
  const target = rings.find((ring) => ring.path === path) ?? { path, keys: [] };
  const merged = new Map([...target.keys, ...keys].map((key) => [key.fingerprints[0], key]));
  const filled = { path, keys: [...merged.values()] };
  return rings.includes(target) ? rings.map((ring) => (ring === target ? filled : ring)) : [filled, ...rings];
}
