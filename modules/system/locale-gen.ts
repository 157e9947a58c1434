import { arg, defineModule, fail, inspectFile, requireProgram, sh } from 'playbook-runner';
import type { Reader, RemoteFile } from 'playbook-runner';
import { linesOf, planLines, readConfig, type Line } from './config-lines.ts';
import { changeSetting, plannedValues, queryTool } from './setting.ts';
import { undoFiles } from './undo/files.ts';

const SUPPORTED = ['/usr/share/i18n/SUPPORTED', '/usr/local/share/i18n/SUPPORTED'];
const LEGACY_FOLDER = '/var/lib/locales/supported.d';
const ARCHIVE = '/usr/lib/locale/locale-archive';
const GENERATING_PACKAGES = ['package:locales*', 'package:language-pack*', 'package:glibc-*'];

export default defineModule({
  name: 'locale_gen',
  summary: 'Generate or remove locales, on hosts that have locale-gen.',
  args: {
    name: arg.list(arg.string(), { required: true, doc: 'The locales, such as en_GB.UTF-8.' }),
    state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether they should be there.' }),
  },
  returns: { name: 'The locales.', mechanism: 'glibc for /etc/locale.gen, or else ubuntu_legacy.' },
  notes: [
    'With state absent, each listed locale is removed. Ansible does nothing unless all of them are there.',
    'Check mode reports the change that a real run would make. Ansible reports none.',
    'The ubuntu_legacy mechanism has not been tested on a real host.',
  ],
  example: `- community.general.locale_gen:
    name: [en_GB.UTF-8, de_DE.UTF-8]`,
  async read({ name }, host) {
    const [config, legacyFolder, listed, supported] = await Promise.all([
      readConfig(host, '/etc/locale.gen'),
      inspectFile(host, LEGACY_FOLDER, { uses: [] }),
      queryTool(host, sh`${requireProgram('locale')}; locale -a`, { reads: GENERATING_PACKAGES }),
      readSupported(host, name),
    ]);
    if (!config.exists && !legacyFolder.isFolder)
      fail(`${LEGACY_FOLDER} and /etc/locale.gen are missing. Is the package "locales" installed?`);
    const file = config.exists ? config : await readConfig(host, `${LEGACY_FOLDER}/local`);
    return {
      file,
      isLegacy: !config.exists,
      generated: plannedLocales(host, name, new Set(listed.stdout.split('\n').map(normalName))),
      supported,
    };
  },
  plan({ name: names, state }, { file, isLegacy, generated, supported }) {
    const isThere = (name: string): boolean => generated.has(normalName(name));
    const unknown = names.filter((name) => !supported.has(name) && !isThere(name));
    if (unknown.length > 0)
      fail(`The following locales you named are not available on the host: ${unknown.join(', ')}`);
    const result = { name: names, ubuntu_mode: isLegacy, mechanism: isLegacy ? 'ubuntu_legacy' : 'glibc' };
    // The C locales come with glibc, and locale-gen cannot remove them.
    const isRemovable = (name: string): boolean => isThere(name) && !/^(C|POSIX)(\.|$)/.test(name);
    const wrong = names.filter((name) => (state === 'present' ? !isThere(name) : isRemovable(name)));
    if (wrong.length === 0) return { changes: [], result };
    const lines = editList(file, names, state === 'present', supported);
    const entries = lines.flatMap(({ text }) => (text.trimStart().startsWith('#') ? [] : (entryOf(text) ?? [])));
    const generate = changeSetting.plan({
      subject: 'locales',
      resource: 'locales',
      leaves: Object.fromEntries(entries.map((entry) => [normalName(entry.name), true])),
      touches: [ARCHIVE],
      undo: [undoFiles({ name: ARCHIVE, paths: [ARCHIVE] })],
      before: Object.fromEntries(wrong.map((name) => [name, state === 'present' ? 'absent' : 'present'])),
      after: Object.fromEntries(wrong.map((name) => [name, state])),
      script: sh`${requireProgram('locale-gen')}; locale-gen ${isLegacy && state === 'absent' && '--purge'}`,
    });
    return { changes: [...planLines(file, lines), generate], result };
  },
});

/** locale-gen makes all that its list has. Whether it keeps other locales depends on where they came from. */
function plannedLocales(host: Reader, names: readonly string[], generated: Set<string>): Set<string> {
  const planned = plannedValues(host, 'locales').at(-1);
  if (!planned) return generated;
  if (names.map(normalName).some((name) => generated.has(name) && !planned[name])) host.forecast?.dependOn(['locales']);
  return new Set([...generated, ...Object.keys(planned)]);
}

/** glibc lists `en_GB.UTF-8` as `en_GB.utf8`. */
function normalName(name: string): string {
  return name.replace(/\.[^@]+/, (charset) => `.${charset.toLowerCase().replace(/[^a-z\d]/g, '')}`);
}

/** The character set of each of these locales that the host can generate. */
async function readSupported(host: Reader, names: readonly string[]): Promise<Map<string, string>> {
  const patterns = names.map((name) => ['-e', name]);
  const { stdout } = await host.query(sh`grep -hsF -e '#' ${patterns} ${SUPPORTED}`, {
    ok: 'any',
    reads: SUPPORTED.map((path) => `file:${path}`),
  });
  return new Map(
    stdout
      .split('\n')
      .flatMap((text) => entryOf(text) ?? [])
      .map(({ name, charset }) => [name, charset]),
  );
}

function entryOf(text: string): { name: string; charset: string } | undefined {
  const [, name, charset] = /^\s*(?:#\s*)?(\S+)\s+(\S+)\s*$/.exec(text) ?? [];
  return name && charset ? { name, charset } : undefined;
}

function editList(
  file: RemoteFile,
  names: readonly string[],
  enable: boolean,
  supported: ReadonlyMap<string, string>,
): Line[] {
  const wanted = new Set(names.map(normalName));
  const listed = new Set<string>();
  const lines = linesOf(file.content).map((line): Line => {
    const entry = entryOf(line.text);
    if (!entry || !wanted.has(normalName(entry.name))) return line;
    listed.add(entry.name);
    const isEnabled = !line.text.trimStart().startsWith('#');
    return isEnabled === enable ? line : { ...line, text: `${enable ? '' : '# '}${entry.name} ${entry.charset}` };
  });
  const missing = enable ? names.filter((name) => !listed.has(name) && supported.has(name)) : [];
  return [...lines, ...missing.map((name) => ({ text: `${name} ${supported.get(name)}` }))];
}
