import { Option, type Command } from 'commander';
import { addVaultFlags, collect, outputFileOption } from '../flags.ts';
import { perform } from '../perform.ts';
import type { VaultCommandFlags } from '../vault-keys.ts';
import type { VaultAction } from '../vault.ts';

const EXAMPLES = {
  create: 'group_vars/all/vault.yml',
  edit: 'group_vars/all/vault.yml',
  view: 'secrets.yml --vault-password-file ~/.vault-password',
  encrypt: 'secrets.yml --vault-id prod@prompt',
  decrypt: 'secrets.yml --output -',
  encrypt_string: '--prompt',
  rekey: 'secrets.yml --new-vault-password-file new-password',
};

function examplesOf(...actions: VaultAction[]): string {
  return ['\nExamples:', ...actions.map((action) => `  runner vault ${action} ${EXAMPLES[action]}`)].join('\n');
}

export function declareVault(program: Command): void {
  const vault = program
    .command('vault')
    .description('encrypt, decrypt and edit secrets')
    .addHelpText('after', examplesOf('create', 'view', 'encrypt_string'));

  function declare(action: VaultAction, operands: string, description: string, ...options: Option[]): void {
    const command = vault
      .command(action)
      .description(description)
      .arguments(operands)
      .addHelpText('after', examplesOf(action));
    for (const option of options) command.addOption(option);
    command.addOption(new Option('-v, --verbose').hideHelp());
    addVaultFlags(command).action((given: string | string[], flags: VaultCommandFlags) =>
      perform(async () => (await import('../vault.ts')).runVault(action, [given].flat(), flags)),
    );
  }

  const output = outputFileOption('ansible-vault');
  const identity = new Option('--encrypt-vault-id <label>', 'which of several vault ids to encrypt with');
  const skipCheck = new Option('--skip-tty-check', 'open the editor even when there is no terminal');
  declare('create', '<file>', 'write a new encrypted file in your editor', identity, skipCheck);
  declare('edit', '<files...>', 'change encrypted files in your editor', identity);
  declare('view', '<files...>', 'show encrypted files');
  declare('encrypt', '[files...]', 'encrypt files in place, or standard input', output, identity);
  declare('decrypt', '[files...]', 'decrypt files in place, or standard input', output);
  declare(
    'encrypt_string',
    '[strings...]',
    'encrypt values to paste into YAML',
    new Option('-n, --name <name>', 'the variable for a string; may be repeated').argParser(collect),
    new Option('--stdin-name <name>', 'the variable for the text on standard input'),
    new Option('-p, --prompt', 'ask for the string'),
    new Option('--show-input', 'show the string as it is typed'),
    output,
    identity,
  );
  declare(
    'rekey',
    '<files...>',
    'change the password of encrypted files',
    new Option('--new-vault-id <id>', 'the new identity, as LABEL@FILE or LABEL@prompt').conflicts(
      'newVaultPasswordFile',
    ),
    new Option('--new-vault-password-file <file>', 'a file or script that gives the new password'),
    identity,
  );
}
