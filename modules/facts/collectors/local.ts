// The facts that a host's owner keeps in facts.d.
import { Data, inspectFile, listFolder, sh, type Forecast, type Reader } from 'playbook-runner';
import type { Collector, Request } from '../collector.ts';

export const localFacts: Collector = {
  probe: ({ factPath }) => ({
    scripts: {
      local: sh`
        for _file in ${factPath}/*.fact; do
          [ -e "$_file" ] || [ -L "$_file" ] || continue
          _name=\${_file##*/} _first=
          section "fact \${_name%.fact}"
          if [ ! -e "$_file" ]; then _status=missing
          elif [ ! -f "$_file" ]; then _status=denied
          elif [ ! -x "$_file" ]; then cat "$_file"; _status=0
          # The shell would take a file of data for a script, where the kernel refuses it.
          elif [ -r "$_file" ] && { read -r _first <"$_file"; case $_first in '#!'* | ?ELF*) false; esac; }; then _status=format
          else
            # Through files, so that a job which the script leaves running cannot print into later replies.
            _output=$(mktemp) && _errors=$(mktemp) && PATH=$_task_path "$_file" </dev/null >"$_output" 2>"$_errors"
            _status="exit $?"
            if [ "$_status" = 'exit 0' ]; then cat "$_output"; else cat "$_errors"; fi
            rm -f "$_output" "$_errors"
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
      const failure = failureOf(file, probed.output(`status ${name}`), text);
      const value = failure ? undefined : parseFacts(text.replace(/^\uFEFF/, ''));
      if (!value) warn(failure ?? unreadable(file));
      local.set(name, value ?? failure ?? unreadable(file));
    }
    return { local };
  },
};

/** The fact that stands for a file which gave nothing. As in Ansible, one that may not be read counts as empty. */
function failureOf(file: string, status: string, errors: string): string | undefined {
  if (status === '0' || status === 'exit 0') return undefined;
  if (status === 'missing') return `Could not stat fact (${file}): [Errno 2] No such file or directory: '${file}'`;
  if (status.startsWith('exit'))
    return `Failure executing fact script (${file}), rc: ${status.slice(5)}, err: ${errors}`;
  return `Could not execute fact script (${file}): ${status === 'format' ? 'Exec format error' : 'Permission denied'}`;
}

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
