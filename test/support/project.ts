import { afterAll } from 'vitest';
import { ProjectFolder, type Files } from './folder.ts';

export type { Files, ProjectFolder };

const projects: ProjectFolder[] = [];

// Not after each test: concurrent tests and `beforeAll` have no current test to attach to.
afterAll(() => Promise.all(projects.splice(0).map((project) => project.remove())));

/** A project that is removed when the test file ends. Text written as an indented block loses its indentation. */
export function scratchProject(files: Files = {}): ProjectFolder {
  const entries = Object.entries(files).map(([name, text]) => [name, typeof text === 'string' ? dedent(text) : text]);
  const project = new ProjectFolder(Object.fromEntries(entries));
  projects.push(project);
  return project;
}

/** A playbook that runs `tasks` on all hosts, gathering no facts. `keywords` are further keywords of the play. */
export function playbook(tasks: string, keywords: Record<string, unknown> = {}): string {
  const head = Object.entries({ hosts: 'all', gather_facts: false, ...keywords })
    .map(([keyword, value]) => `${keyword}: ${JSON.stringify(value)}`)
    .join('\n  ');
  return `- ${head}\n  tasks:\n${dedent(tasks).replaceAll(/^(?=.)/gm, '    ')}`;
}

/** Takes the first line's indentation off a block that starts with a line break and spaces. Other text is kept. */
export function dedent(text: string): string {
  const indent = /^\n( +)/.exec(text)?.[1];
  if (indent === undefined) return text;
  return text
    .slice(1)
    .replace(/\n +$/, '\n')
    .replaceAll(new RegExp(`^${indent}`, 'gm'), '');
}
