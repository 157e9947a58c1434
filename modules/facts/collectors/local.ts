// The facts that a host's owner keeps in facts.d.
import { Data, inspectFile, listFolder, sh, type Forecast, type Reader } from 'playbook-runner';
import type { Collector, Request } from '../collector.ts';

export const localFacts: Collector = {
  probe: ({ factPath }) => ({
    scripts: {
      local: sh`
        for _file in ${factPath}/*.fact; do
          [ -f "$_file" ] || continue
          _name=\${_file##*/}
          section "fact \${_name%.fact}"
          if [ -x "$_file" ]; then
            # Through a file, so that a job which the script leaves running cannot print into later replies.
            _output=$(mktemp) && PATH=$_task_path "$_file" </dev/null >"$_output"
            _status=$?
            cat "$_output"; rm -f "$_output"
          else
            cat "$_file"; _status=$?
          fi
          section "status \${_name%.fact}"
          printf %s "$_status"
        done`,
    },
  }),
  facts(probed, { factPath, warn }) {
    const local = new Map<string, Data | string>();
    for (const [name, text] of probed.sections('fact ')) {
      const file = `${factPath}/${name}.fact`;
      const status = probed.output(`status ${name}`);
      const value = status === '0' ? parseFacts(text.replace(/^\uFEFF/, '')) : undefined;
      const problem = status === '0' ? unreadable(file) : `Failure executing fact script (${file}), rc: ${status}`;
      if (!value) warn(problem);
      local.set(name, value ?? problem);
    }
    return { local };
  },
};

function unreadable(file: string): string {
  return `error loading facts as JSON or ini - please check content: ${file}`;
}

/** Reads the files as they would be. What a program prints is not known once it, or anything else, would have changed. */
export async function plannedLocalFacts(
  host: Reader,
  forecast: Forecast,
  real: ReadonlyMap<string, Data | string>,
  { factPath }: Request,
): Promise<ReadonlyMap<string, Data | string> | Data> {
  const latest = forecast.changedBy('*');
  const writer = forecast.changedBy(`file:${factPath}/*`);
  if (!latest || (!writer && real.size === 0)) return real;
  // What is not known of these files must not make the other facts unknown.
  const { value, doubtedBy } = await forecast.apart(async () => {
    const { names } = writer
      ? await listFolder(host, factPath, { depth: 1 })
      : { names: Array.from(real.keys(), (name) => `${name}.fact`) };
    const local = new Map<string, Data | string>();
    for (const name of names.filter((one) => /^[^.].*\.fact$/.test(one))) {
      const { path, kind, executable, content } = await inspectFile(host, `${factPath}/${name}`, {
        content: true,
        follow: true,
      });
      const parsed = (): Data | string => parseFacts(String(content).replace(/^\uFEFF/, '')) ?? unreadable(path);
      if (kind === 'file')
        local.set(name.slice(0, -'.fact'.length), executable ? Data.unknown(writer ?? latest) : parsed());
    }
    return local;
  });
  return doubtedBy ? Data.unknown(doubtedBy) : value;
}

function parseFacts(text: string): Data | undefined {
  try {
    return Data.fromJson(text);
  } catch {
    const sections = parseIni(text);
    return sections && Data.of(sections);
  }
}

type Section = Map<string, string>;

/** As Python's configparser reads it: keys in lower case, indented lines continue a value, DEFAULT fills in the rest. */
function parseIni(text: string): Map<string, Section> | undefined {
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  let last: { key: string; indent: number } | undefined;
  for (const raw of text.split('\n')) {
    const line = raw.trim();
    if (/^([#;]|$)/.test(line)) continue;
    const indent = raw.search(/\S/);
    const title = /^\[(.+)\]/.exec(line)?.[1];
    const separator = line.search(/[=:]/);
    if (section && last && indent > last.indent) {
      section.set(last.key, `${section.get(last.key)}\n${line}`);
    } else if (title) {
      sections.set(title, (section = sections.get(title) ?? new Map()));
      last = undefined;
    } else if (section && separator > 0) {
      last = { key: line.slice(0, separator).trim().toLowerCase(), indent };
      section.set(last.key, line.slice(separator + 1).trim());
    } else {
      return undefined;
    }
  }
  const defaults = sections.get('DEFAULT') ?? new Map<string, string>();
  sections.delete('DEFAULT');
  for (const [title, own] of sections) sections.set(title, interpolate(new Map([...own, ...defaults, ...own])));
  return sections;
}

/** `%%` is a percent sign, and `%(key)s` another value of the section. */
function interpolate(section: Section): Section {
  for (const [key, value] of section) {
    const replace = (written: string, other?: string): string =>
      other === undefined ? '%' : (section.get(other.toLowerCase()) ?? written);
    section.set(key, value.replace(/%%|%\(([^()]+)\)s/g, replace));
  }
  return section;
}
