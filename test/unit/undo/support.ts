import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { playbook, scratchProject } from '../../support/project.ts';

/** Each path below the folder, with its kind, mode, owner and content. */
export function snapshot(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, withFileTypes: true }).map((one) =>
    join(one.parentPath, one.name),
  );
  const entries = names.map((path) => {
    const stat = lstatSync(path);
    const sum = () => createHash('sha1').update(readFileSync(path)).digest('hex');
    const content = stat.isSymbolicLink() ? readlinkSync(path) : stat.isFile() ? `${sum()} ${stat.nlink}` : '';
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
