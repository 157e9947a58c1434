import { arg, defineModule, fail, planCommand, queryProgram, requireProgram, sh, succeeds } from 'playbook-runner';
import type { Change, Reader, RemoteFile } from 'playbook-runner';
import { linesOf, planLines, readConfig, type Line } from './config-lines.ts';

const SUPPORTED = ['/usr/share/i18n/SUPPORTED', '/usr/local/share/i18n/SUPPORTED'];
const LEGACY_FOLDER = '/var/lib/locales/supported.d';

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
    const [config, hasLegacyFolder, generated, supported] = await Promise.all([
      readConfig(host, '/etc/locale.gen'),
      succeeds(host, sh`[ -d ${LEGACY_FOLDER} ]`),
      queryProgram(host, sh`${requireProgram('locale')}; locale -a`),
      readSupported(host, name),
    ]);
    if (!config.exists && !hasLegacyFolder)
      fail(`${LEGACY_FOLDER} and /etc/locale.gen are missing. Is the package "locales" installed?`);
    const file = config.exists ? config : await readConfig(host, `${LEGACY_FOLDER}/local`);
    return {
      file,
      isLegacy: !config.exists,
      generated: new Set(generated.stdout.split('\n').map(normalName)),
      supported,
    };
  },
  plan({ name: names, state }, { file, isLegacy, generated, supported }) {
    const isThere = (name: string): boolean => generated.has(normalName(name));
    const unknown = names.filter((name) => !supported.has(name) && !isThere(name));
    if (unknown.length > 0)
      fail(`The following locales you have entered are not available on your system: ${unknown.join(', ')}`);
    const result = { name: names, ubuntu_mode: isLegacy, mechanism: isLegacy ? 'ubuntu_legacy' : 'glibc' };
    const wrong = names.filter((name) => isThere(name) !== (state === 'present'));
    if (wrong.length === 0) return { changes: [], result };
    const generate = planCommand({
      subject: 'locales',
      before: Object.fromEntries(wrong.map((name) => [name, state === 'present' ? 'absent' : 'present'])),
      after: Object.fromEntries(wrong.map((name) => [name, state])),
      script: sh`${requireProgram('locale-gen')}; locale-gen ${isLegacy && state === 'absent' && '--purge'}`,
    });
    return { changes: [...planList(file, names, state === 'present', supported), generate], result };
  },
});

/** glibc lists `en_GB.UTF-8` as `en_GB.utf8`. */
function normalName(name: string): string {
  return name.replace(/\.[^@]+/, (charset) => `.${charset.toLowerCase().replace(/[^a-z\d]/g, '')}`);
}

/** The character set of each of these locales that the host can generate. */
async function readSupported(host: Reader, names: readonly string[]): Promise<Map<string, string>> {
  const patterns = names.map((name) => ['-e', name]);
  const { stdout } = await host.query(sh`grep -hsF -e '#' ${patterns} ${SUPPORTED}`, { ok: 'any' });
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

function planList(
  file: RemoteFile,
  names: readonly string[],
  enable: boolean,
  supported: ReadonlyMap<string, string>,
): Change[] {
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
  return planLines(file, [...lines, ...missing.map((name) => ({ text: `${name} ${supported.get(name)}` }))]);
}
