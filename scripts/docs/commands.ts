// The page of commands and flags, from the declarations that `--help` prints.
import { Command, Help, type Option } from 'commander';
import { declarations } from '../../src/cli/declarations.ts';
import { table } from '../../src/reference/markdown.ts';
import { page } from './page.ts';

const help = new Help();

export function commandsPage(): string {
  const program = new Command('runner');
  for (const declare of declarations) declare(program);
  const commands = commandsUnder(program);
  // Several commands share groups of flags, which are listed for the first.
  const firstWith = new Map<string, Command>();
  const flagsOf = (command: Command): string[] =>
    [...groupsOf(command)].flatMap(([heading, options]) => {
      const rows = options.map((option) => [`\`${option.flags}\``, help.optionDescription(option)]);
      const [text] = table([heading, 'Meaning'], rows);
      const first = firstWith.get(text!);
      if (first && rows.length > 2) return [`${heading}: as for ${linkTo(first)}.`];
      firstWith.set(text!, first ?? command);
      return [text!];
    });
  return page('Commands', 'the declarations in `src/cli/commands`, which `--help` prints too', [
    ...table(
      ['Command', 'Use it to'],
      program.commands.map((command) => [linkTo(command), command.description()]),
    ),
    ...commands.flatMap((command) => [
      `## ${nameOf(command)}`,
      `\`${help.commandUsage(command)}\`: ${command.description()}.`,
      ...table(
        ['Argument', 'Meaning'],
        help
          .visibleArguments(command)
          .map((argument) => [`\`${argument.name()}\``, help.argumentDescription(argument)]),
      ),
      ...flagsOf(command),
    ]),
  ]);
}

function commandsUnder(parent: Command): Command[] {
  return parent.commands.flatMap((command) => [command, ...commandsUnder(command)]);
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function linkTo(command: Command): string {
  return `[${nameOf(command)}](#${nameOf(command).replaceAll(' ', '-')})`;
}

function groupsOf(command: Command): Map<string, Option[]> {
  const groups = new Map<string, Option[]>();
  for (const option of help.visibleOptions(command).filter(({ long }) => long !== '--help' && long !== '--version')) {
    const heading = option.helpGroupHeading?.replace(/:$/, '') ?? 'Options';
    groups.set(heading, [...(groups.get(heading) ?? []), option]);
  }
  return groups;
}
