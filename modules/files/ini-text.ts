// Editing the text of an INI file, line by line.
import { fail, splitLines } from 'playbook-runner';
import { withNewline } from './shared/lines.ts';

interface Condition {
  readonly option: string;
  /** The option must have one of these values. If the list is empty, any value matches. */
  readonly values: readonly string[];
}

export interface IniRequest {
  readonly state: 'absent' | 'present';
  readonly section: string | undefined;
  readonly conditions: readonly Condition[];
  readonly option: string | undefined;
  readonly values: readonly string[];
  readonly exclusive: boolean;
  readonly allow_no_value: boolean;
  readonly no_extra_spaces: boolean;
  readonly ignore_spaces: boolean;
  readonly modify_inactive_option: boolean;
}

interface Setting {
  readonly isActive: boolean;
  readonly value: string;
}

/** The edited text and the result's `msg`, or undefined if there is nothing to change. */
export function editIni(text: string, request: IniRequest): { text: string; msg: string } | undefined {
  const lines = splitLines(withNewline(text));
  const found = findSection(lines, request);
  if (!found) return request.state === 'present' ? addSection(lines, request) : undefined;
  const { header, start, end } = found;
  const body = lines.slice(start, end);
  const around = (from: number, middle: readonly string[]): string =>
    [...lines.slice(0, from), ...middle, ...lines.slice(end)].join('');
  const { option } = request;
  if (!option)
    return request.state === 'absent' && end > header
      ? { text: around(header, []), msg: 'section removed' }
      : undefined;
  const edited = request.state === 'present' ? setOption(body, option, request) : removeOption(body, option, request);
  return edited.lines.join('') === body.join('') ? undefined : { text: around(start, edited.lines), msg: edited.msg };
}

function settingIn(line: string, option: string): Setting | undefined {
  const [lead, comment] = /^[ \t]*(?:([#;])[ \t]*)?/.exec(line)!;
  const rest = line.startsWith(option, lead.length)
    ? /^[ \t]*(?:=[ \t]*([^\n]*)|\n?$)/.exec(line.slice(lead.length + option.length))
    : null;
  return rest ? { isActive: comment === undefined, value: rest[1] ?? '' } : undefined;
}

/** The options are the lines from `start` to `end`. The part before the first section has no header. */
function findSection(
  lines: readonly string[],
  { section, conditions }: IniRequest,
): { header: number; start: number; end: number } | undefined {
  const headers = lines.flatMap((line, index) => (line.startsWith('[') ? [index] : []));
  const spans = section
    ? headers.flatMap((header, nth) =>
        isHeaderOf(lines[header]!, section.trim())
          ? [{ header, start: header + 1, end: headers[nth + 1] ?? lines.length }]
          : [],
      )
    : [{ header: 0, start: 0, end: headers[0] ?? lines.length }];
  const meets = (line: string, { option, values }: Condition): boolean => {
    const setting = settingIn(line, option);
    return setting !== undefined && (values.length === 0 || values.includes(setting.value));
  };
  return spans.find(({ start, end }) =>
    conditions.every((condition) => lines.slice(start, end).some((line) => meets(line, condition))),
  );
}

function isHeaderOf(line: string, section: string): boolean {
  const rest = line.slice(1).trimStart();
  return rest.startsWith(section) && rest.slice(section.length).trimStart().startsWith(']');
}

function optionLine(option: string, value: string | undefined, { no_extra_spaces }: IniRequest): string {
  return value === undefined ? `${option}\n` : `${option}${no_extra_spaces ? '=' : ' = '}${value}\n`;
}

function addSection(lines: readonly string[], request: IniRequest): { text: string; msg: string } {
  const { section, option, values, conditions } = request;
  if (!section) fail('the part before the first section does not meet section_has_values');
  const spellAll = (name: string, all: readonly string[]): string[] =>
    (all.length > 0 ? all : [undefined]).map((value) => optionLine(name, value, request));
  const required = conditions.filter(
    (condition) => condition.option !== option && (condition.values.length > 0 || request.allow_no_value),
  );
  const own = [
    ...new Set([
      ...values,
      ...conditions.filter((condition) => condition.option === option).flatMap((condition) => condition.values),
    ]),
  ];
  const added = [
    ...required.flatMap((condition) => spellAll(condition.option, condition.values)),
    ...(option ? spellAll(option, own) : []),
  ];
  return {
    text: [...lines, `[${section}]\n`, ...added].join(''),
    msg: option ? 'section and option added' : 'only section added',
  };
}

function removeOption(
  body: readonly string[],
  option: string,
  { exclusive, values }: IniRequest,
): { lines: string[]; msg: string } {
  const goes = (setting: Setting | undefined): boolean =>
    setting?.isActive === true && (exclusive || values.includes(setting.value));
  return { lines: body.filter((line) => !goes(settingIn(line, option))), msg: 'option changed' };
}

function setOption(body: readonly string[], option: string, request: IniRequest): { lines: string[]; msg: string } {
  const { allow_no_value: allowBare, exclusive } = request;
  const lines = [...body];
  const rewrite = (index: number, value: string | undefined): void => {
    const old = settingIn(lines[index]!, option)!;
    if (!(request.ignore_spaces && old.isActive && old.value === (value ?? '')))
      lines[index] = optionLine(option, value, request);
  };
  const candidates = body.flatMap((line, index) => {
    const setting = settingIn(line, option);
    return setting && (setting.isActive || request.modify_inactive_option) ? [{ index, value: setting.value }] : [];
  });

  // Lines that have a wanted value keep it. Then, if the option is exclusive, the other lines take the other values.
  const missing: (string | undefined)[] = request.values.length > 0 ? [...request.values] : [undefined];
  const spare = candidates.filter(({ index, value }) => {
    const at = missing[0] === undefined && missing.length > 0 ? 0 : missing.indexOf(value);
    if (at < 0) return true;
    const [wanted] = missing.splice(at, 1);
    rewrite(index, allowBare && !wanted ? undefined : wanted);
    return false;
  });
  for (const { index } of exclusive && !allowBare ? spare : []) {
    if (missing.length > 0) rewrite(index, missing.shift());
    else lines[index] = '';
  }
  const place = lines.findLastIndex((line) => line !== '' && !/^[ \t]*([#;].*)?\n$/.test(line)) + 1;
  lines.splice(place, 0, ...missing.map((value) => optionLine(option, value, request)));
  return { lines, msg: missing.length > 0 ? 'option added' : 'option changed' };
}
