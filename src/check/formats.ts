// The three ways in which `runner check` prints its report.
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { drawProblem } from '../report/problem.ts';
import type { Masker } from '../report/safe/masker.ts';
import { describePath, describePlace, safeProblem, type Place, type SafeProblem } from '../report/safe/problem.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { plural } from '../report/wording.ts';
import type { CheckReport } from './check.ts';
import type { Finding } from './findings.ts';

type SafeFinding = SafeProblem & Pick<Finding, 'level'>;

/** A report with secrets masked. */
export interface SafeReport extends Omit<CheckReport, 'findings'> {
  readonly findings: readonly SafeFinding[];
}

export function safeReport({ findings, tasks, bridged, missing }: CheckReport, masker: Masker): SafeReport {
  const safe = (name: string): string => harmlessLine(masker.mask(name));
  return {
    findings: findings.map((finding) => ({ level: finding.level, ...safeProblem(finding, masker) })),
    tasks,
    bridged: bridged.map(safe),
    missing: missing.map(safe),
  };
}

/** The report as text. Errors come last, so that they are still on the screen. */
export function asText({ findings, tasks, bridged, missing }: SafeReport, colour: boolean): string {
  const at = (level: Finding['level']): SafeFinding[] => findings.filter((finding) => finding.level === level);
  const total = tasks.native + tasks.bridged + tasks.cannotRun;
  const account = [
    `${plural(total, 'task')}: ${tasks.native} native, ${tasks.bridged} through the bridge, ${tasks.cannotRun} cannot run`,
    ...(bridged.length > 0 ? [`  through the bridge: ${bridged.join(', ')}`] : []),
    ...(missing.length > 0 ? [`  not installed: ${missing.join(', ')}`] : []),
    `${plural(at('error').length, 'error')}, ${plural(at('warning').length, 'warning')}`,
  ];
  const paragraphs = [
    at('note').map(drawNote).join('\n'),
    ...(['warning', 'error'] as const).flatMap((level) => at(level).map((one) => drawProblem(one, level, colour))),
    account.join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

export function drawNote({ code, message, place }: SafeProblem): string {
  return `note[${code}]: ${place ? `${describePlace(place)}: ` : ''}${message}`;
}

const JSON_VERSION = 1;

export function asJson({ findings, ...account }: SafeReport): object {
  const problems = findings.map(({ level, code, message, hint, place }) => ({
    level,
    code,
    message,
    hint: hint ?? null,
    file: place ? describePath(place.path) : null,
    line: place?.line ?? null,
    column: place?.column ?? null,
  }));
  const { native, bridged, cannotRun } = account.tasks;
  return { version: JSON_VERSION, problems, ...account, tasks: { native, bridged, cannot_run: cannotRun } };
}

/** SARIF 2.1.0. A finding without a position is put at `playbook`, since code hosts refuse one that has no file. */
export function asSarif({ findings }: SafeReport, version: string, playbook: string): object {
  const codes = [...new Set(findings.map(({ code }) => code))];
  const results = findings.map(({ level, code, message, hint, place }) => ({
    ruleId: code,
    ruleIndex: codes.indexOf(code),
    level,
    // Braces are SARIF's placeholders, and brackets its links.
    message: {
      text: (hint === undefined ? message : `${message}\n${hint}`).replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&'),
    },
    locations: [{ physicalLocation: locationOf(place ?? { path: playbook, line: 1, column: 1 }) }],
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'runner', version, rules: codes.map((id) => ({ id })) } },
        columnKind: 'utf16CodeUnits',
        results,
      },
    ],
  };
}

function locationOf({ path, line, column }: Place): object {
  const shown = describePath(path);
  const uri = isAbsolute(shown) ? pathToFileURL(shown).href : shown.split('/').map(encodeURIComponent).join('/');
  return { artifactLocation: { uri }, region: { startLine: line, startColumn: column } };
}
