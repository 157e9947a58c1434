import { Dict } from '../../values/value.ts';
import { NEVER_PRINTED } from '../plain/parts.ts';
import type { Result } from '../safe/events.ts';

/** A result as Ansible hands it to callbacks. */
export function callbackFields(event: Result): Dict {
  const result = event.result();
  const fields = new Dict(result.entries().filter(([key]) => typeof key !== 'string' || !NEVER_PRINTED.has(key)));
  fields.set('_ansible_no_log', result.has('censored'));
  // Plugins know the end of a loop by this field, which `no_log` takes out.
  if (event.type === 'host-result' && event.looped && !fields.has('results')) fields.set('results', []);
  if (event.shown) fields.set('_ansible_verbose_always', true);
  if (gathersFacts(event.task.action)) fields.set('_ansible_verbose_override', true);
  if (event.type === 'item-result') fields.set('_ansible_item_label', event.label);
  if (event.delegate !== undefined) fields.set('_ansible_delegated_vars', Dict.of({ ansible_host: event.delegate }));
  if (event.diff !== '') fields.set('diff', Dict.of({ prepared: event.diff.replace(/\n+$/, '') }));
  return fields;
}

export function gathersFacts(action: string): boolean {
  return /^(?:ansible\.(?:builtin|legacy)\.)?(?:setup|gather_facts)$/.test(action);
}
