import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { playbook, scratchProject } from '../../support/project.ts';

function pathsBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((one) => {
    const path = join(folder, one.name);
    return one.isDirectory() ? [path, ...pathsBelow(path)] : [path];
  });
}

/** Each path below the folder, with its kind, mode, owner and content, and for a file the first of its names. */
export function snapshot(folder: string): Record<string, string> {
  const firstNames = new Map<number, string>();
  const entries = pathsBelow(folder)
    .toSorted()
    .map((path) => {
      const stat = lstatSync(path);
      if (!firstNames.has(stat.ino)) firstNames.set(stat.ino, path.slice(folder.length + 1));
      const sum = () => createHash('sha1').update(readFileSync(path)).digest('hex');
      const content = stat.isSymbolicLink()
        ? readlinkSync(path)
        : stat.isFile()
          ? `${sum()} ${firstNames.get(stat.ino)}`
          : '';
      return [path.slice(folder.length + 1), `${stat.mode.toString(8)} ${stat.uid}:${stat.gid} ${content}`];
    });
  return Object.fromEntries(entries);
}

/** A project whose tasks work in its folder `work`, which they know as `w`. */
export function site(tasks: string, files: Parameters<typeof scratchProject>[0] = {}) {
  const book = (text: string) => playbook(text, { vars: { w: '{{ playbook_dir }}/work' } });
  const project = scratchProject({ 'work/': '', 'site.yml': book(tasks), ...files });
  return {
    project,
    state: () => snapshot(project.path('work')),
    edit: (text: string) => project.write({ 'site.yml': book(text) }),
    play: (...flags: string[]) => project.play(['--undoable', ...flags]),
    undo: (...flags: string[]) => project.runner(['undo', ...flags]),
    /** All that is on the host for undo. */
    stored: () => (project.exists(`${project.home}/undo`) ? Object.keys(snapshot(`${project.home}/undo`)) : []),
  };
}
