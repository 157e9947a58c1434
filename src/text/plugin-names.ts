/** A module's or plugin's name without `ansible.builtin.` or `ansible.legacy.`, which make no difference. */
export function withoutCorePrefix(name: string): string {
  return name.replace(/^ansible\.(?:builtin|legacy)\./, '');
}
