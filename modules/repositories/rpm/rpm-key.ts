import {
  arg,
  defineModule,
  download,
  fail,
  inspectFile,
  queryProgram,
  requireProgram,
  sh,
  withoutLogin,
} from 'playbook-runner';
import type { Change, Plan, Reader } from 'playbook-runner';
import { setting } from '../../packages/manager/setting.ts';
import { plannedSettings } from '../../packages/planned/model.ts';
import { undoRpmKeys } from '../../packages/undo/rpm-keys.ts';
import { hasId, joinKeys, parseKeys, plainId, requireKeys, type Certificate } from '../openpgp.ts';

interface Installed {
  /** rpm keeps each key as a package. */
  readonly name: string;
  readonly keys: readonly Certificate[];
}

const KEY_ID = /^(0x)?[\da-f]{8,}$/i;

export default defineModule({
  name: 'rpm_key',
  summary: "Add or remove a key in rpm's database.",
  args: {
    key: arg.string({ required: true, doc: 'A URL, a file on the host, or the ID of a key that is installed.' }),
    state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the key should be there.' }),
    fingerprint: arg.list(arg.string(), {
      doc: 'The key, or one of its subkeys, must have one of these fingerprints.',
    }),
    validate_certs: arg.bool({ default: true, doc: "Verify the server's certificate." }),
  },
  notes: [
    'The host needs no gpg.',
    'Every key in a file counts, where Ansible looks only at the first. With fingerprint, only those that match are imported.',
  ],
  example: `- rpm_key:
    key: https://packages.example.com/RPM-GPG-KEY
    fingerprint: EBC6 E12C 62B1 C734 026B 2122 A20E 5214 6B8D 79E6`,
  async read({ key, state, validate_certs }, host): Promise<{ installed: Installed[]; given: Certificate[] }> {
    const [installed, given] = await Promise.all([readInstalled(host), obtain(host, key, validate_certs)]);
    const { forecast } = host;
    for (const certificate of given) forecast?.doubtIfUnknown(resourceOf(certificate));
    // dnf imports a repository's key when it first installs from there.
    const isThere =
      given.length > 0 &&
      given.every(({ fingerprints }) => installed.some(({ keys }) => keys.some((own) => hasId(own, fingerprints[0]!))));
    if (!isThere || state === 'absent') forecast?.dependOn(['package:*']);
    return { installed, given };
  },
  plan({ key, state, fingerprint = [] }, { installed, given }): Plan {
    const holders = (id: string): Installed[] => installed.filter(({ keys }) => keys.some((own) => hasId(own, id)));
    const ids = given.length > 0 ? given.map(({ fingerprints }) => fingerprints[0]!) : [plainId(key)];
    if (state === 'absent') {
      const remove = ({ name, keys }: Installed): Change =>
        setting.plan({
          resources: keys.map(resourceOf),
          value: null,
          subject: name,
          before: `${name}\n`,
          after: '',
          script: sh`rpm --erase --allmatches ${name}`,
          inverse: undoRpmKeys({ removed: name }),
        });
      return { changes: [...new Set(ids.flatMap(holders))].map(remove) };
    }
    if (given.length === 0 && holders(plainId(key)).length === 0) fail('When importing a key, give its file or URL');
    const missing = withFingerprint(given, fingerprint).filter(
      ({ fingerprints }) => holders(fingerprints[0]!).length === 0,
    );
    const add = (certificate: Certificate): Change =>
      setting.plan({
        resources: [resourceOf(certificate)],
        value: joinKeys([certificate]),
        subject: withoutLogin(key),
        before: '',
        after: `${certificate.fingerprints[0]}\n`,
        script: sh`file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT; cat >"$file" && rpm --import "$file"`,
        stdin: joinKeys([certificate], true),
        inverse: undoRpmKeys({}),
      });
    return { changes: missing.map(add) };
  },
});

async function readInstalled(host: Reader): Promise<Installed[]> {
  const { stdout } = await queryProgram(
    host,
    sh`${requireProgram('rpm')}; rpm -qa gpg-pubkey --qf '@@%{NAME}-%{VERSION}-%{RELEASE}\n%{DESCRIPTION}\n'`,
    { reads: [] },
  );
  const real = stdout
    .split(/^@@/m)
    .slice(1)
    .map((entry) => ({ name: entry.slice(0, entry.indexOf('\n')), keys: parseKeys(Buffer.from(entry)) ?? [] }));
  const planned = plannedSettings<Buffer | null>(host.forecast, 'rpm-key');
  const added = [...planned].flatMap(([fingerprint, bytes]) =>
    bytes ? [{ name: `gpg-pubkey-${fingerprint.slice(-8).toLowerCase()}`, keys: parseKeys(bytes) ?? [] }] : [],
  );
  return [...real.filter(({ keys }) => !keys.some(({ fingerprints }) => planned.has(fingerprints[0]!))), ...added];
}

/** None for a bare ID. */
async function obtain(host: Reader, key: string, verify: boolean): Promise<Certificate[]> {
  if (key.includes('://')) return requireKeys(await download(host, key, verify), withoutLogin(key));
  if (KEY_ID.test(key.replace(/\s/g, ''))) return [];
  return requireKeys((await inspectFile(host, key, { content: true })).content ?? fail(`Not a valid key ${key}`), key);
}

function withFingerprint(keys: Certificate[], fingerprints: readonly string[]): Certificate[] {
  const wanted = fingerprints.map(plainId).filter(Boolean);
  if (wanted.length === 0 || keys.length === 0) return keys;
  const matching = keys.filter((key) => key.fingerprints.some((own) => wanted.includes(own)));
  if (matching.length > 0) return matching;
  const found = keys.flatMap((key) => key.fingerprints).join(', ');
  return fail(`The specified fingerprint, '${wanted.join(', ')}', does not match. The key has '${found}'`);
}

function resourceOf({ fingerprints }: Certificate): string {
  return `rpm-key:${fingerprints[0]}`;
}
