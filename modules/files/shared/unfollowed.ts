import { planFile, planLink, type Change, type RemoteFile, type WantedFile } from 'playbook-runner';

/** Plans only the attributes of a path. As in Ansible, a link gets the attributes itself, and what it leads to does not. */
export function planOwnAttributes(before: RemoteFile, wanted: WantedFile): Change[] {
  const attributes = { ...wanted, content: undefined };
  return before.link ? planLink(before, { ...attributes, target: before.link.target }) : planFile(before, attributes);
}
