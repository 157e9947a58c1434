/** The name of a module or plugin without `ansible.builtin.` or `ansible.legacy.`. */
export function builtinName(name: string): string {
  return name.replace(/^ansible\.(?:builtin|legacy)\./, '');
}
