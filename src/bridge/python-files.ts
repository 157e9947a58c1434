import { fileURLToPath } from 'node:url';

/** The path of one of our Python files. The build puts their folder beside the bundle. */
export function pythonFile(name: string): string {
  return fileURLToPath(new URL(`python/${name}`, import.meta.url));
}
