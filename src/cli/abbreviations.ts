// Ansible takes any start of a long flag that fits only one, and scripts rely on it: `--tag`, `--extra-var`, `--syntax`.
import type { Command, Option } from 'commander';

/**
 * The flags of `ansible-playbook` and `ansible`, with `|` between spellings of one.
 * runner's own are left out, so that a new one can never make an abbreviation ambiguous.
 */
const ANSIBLE_FLAGS = `
  args ask-become-pass ask-pass ask-vault-pass|ask-vault-password background become become-method
  become-password-file|become-pass-file become-user check connection connection-password-file|conn-pass-file diff
  extra-vars flush-cache force-handlers forks inventory|inventory-file limit list-hosts list-tags list-tasks
  module-name module-path one-line playbook-dir poll private-key|key-file scp-extra-args sftp-extra-args skip-tags
  ssh-common-args ssh-extra-args start-at-task step syntax-check tags task-timeout timeout tree user vault-id
  vault-password-file|vault-pass-file verbose version`
  .trim()
  .split(/\s+/)
  .map((names) => names.split('|').map((name) => `--${name}`));

export function allowAbbreviations(command: Command): Command {
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => parseOptions(spellOut(words, command));
  return command;
}

function spellOut(words: readonly string[], command: Command): string[] {
  const find = (word: string): Option | undefined =>
    command.options.find(({ long, short }) => word === long || word === short);
  const spelled = [...words];
  for (let index = 0; index < words.length && words[index] !== '--'; index++) {
    const word = words[index]!.replace(/^--[^=]+/, (start) => {
      const fitting = ANSIBLE_FLAGS.filter((names) => find(names[0]!) && names.some((name) => name.startsWith(start)));
      return fitting.length === 1 && !find(start) ? fitting[0]![0]! : start;
    });
    // Python's parser takes `-i=hosts` for `-i hosts`.
    spelled[index] = /^-\w=./.test(word) && find(word.slice(0, 2))?.required ? word.replace('=', '') : word;
    // The next word is this flag's value, whatever it looks like.
    if (find(word)?.required) index++;
  }
  return spelled;
}
