import type { ProjectFolder } from '../../support/project.ts';

export interface Found {
  level: string;
  code: string;
  message: string;
  hint: string | null;
  file: string | null;
  line: number | null;
}

export interface Report {
  status: number | null;
  problems: Found[];
  tasks: { native: number; bridged: number; cannot_run: number };
  bridged: string[];
  missing: string[];
}

export async function check(project: ProjectFolder, args = ['-i', 'inventory'], env = {}): Promise<Report> {
  const run = await project.runner(['check', 'site.yml', '--format', 'json', ...args], { env });
  if (run.stderr !== '') throw new Error(run.stderr);
  return { status: run.status, ...JSON.parse(run.stdout) };
}

/** `file:line level code` for each problem, sorted. */
export function listed({ problems }: Report): string[] {
  return problems.map(({ file, line, level, code }) => `${file}:${line} ${level} ${code}`).sort();
}

/** The same for each line of these files that ends in a comment such as `#! error unknown-module`. */
export function marked(project: ProjectFolder, names: readonly string[]): string[] {
  const marks = names.flatMap((name) =>
    project
      .read(name)
      .split('\n')
      .flatMap((line, index) =>
        Array.from(line.matchAll(/#! (\w+ [\w-]+)/g), ([, what]) => `${name}:${index + 1} ${what}`),
      ),
  );
  return marks.sort();
}
