import type { ProjectFolder } from './project.ts';

/** Writes the shims where the manual does, and gives their folder. Programs in the project then have it first on PATH. */
export async function installShims(project: ProjectFolder, restOfPath = project.env.PATH): Promise<string> {
  const folder = `${project.home}/.local/share/runner/bin`;
  (await project.runner(['shims', folder])).succeeded();
  project.env.PATH = `${folder}:${restOfPath}`;
  return folder;
}
