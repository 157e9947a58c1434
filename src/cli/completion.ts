// Completion scripts, made from the declared commands. Pressing Tab never starts Node.
import type { Command, Option } from 'commander';
import { print } from '../report/terminal/print.ts';
import { quoteWord } from '../text/words.ts';
import { builtinModules } from './builtin-modules.ts';

interface CommandInfo {
  /** The command's words, such as `runner vault edit`. */
  readonly path: string;
  readonly options: readonly Option[];
  readonly subcommands: readonly Command[];
  /** The values that its operands may have, if it declares them. */
  readonly choices: readonly string[];
}

const MODULE_NAMES = [...new Set(Object.keys(builtinModules).map((name) => name.split('.').at(-1)!))].sort();

export function printCompletion(program: Command, shell: 'bash' | 'zsh'): number {
  const infos = describeCommands(program, program.name());
  print(shell === 'bash' ? bashScript(infos) : zshScript(infos));
  return 0;
}

function describeCommands(command: Command, path: string): CommandInfo[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command).filter((one) => command.commands.includes(one));
  const choices = command.registeredArguments.flatMap(
    (operand) => operand.argChoices ?? (operand.name() === 'module' ? MODULE_NAMES : []),
  );
  return [
    { path, options: help.visibleOptions(command), subcommands, choices },
    ...subcommands.flatMap((one) => describeCommands(one, `${path} ${one.name()}`)),
  ];
}

/** The values to offer for a flag. There are none if it takes a file or any text. */
function choicesOf({ argChoices, flags }: Option): readonly string[] {
  return argChoices ?? (flags.endsWith('<module>') ? MODULE_NAMES : []);
}

function spellingsOf({ short, long }: Option): string[] {
  return [short, long].filter((spelling) => spelling !== undefined);
}

function bashScript(infos: readonly CommandInfo[]): string {
  const words = (list: readonly string[]): string => quoteWord(list.join(' '));
  const values = infos.flatMap(({ path, options }) =>
    options
      .filter(({ required }) => required)
      .map((option) => {
        const patterns = spellingsOf(option).map((spelling) => quoteWord(`${path} ${spelling}`));
        return `    ${patterns.join(' | ')}) flags='' operands=${words(choicesOf(option))} ;;`;
      }),
  );
  const commands = infos.map(({ path, options, subcommands, choices }) => {
    const operands = [...subcommands.map((one) => one.name()), ...choices];
    return `    ${quoteWord(path)}) flags=${words(options.flatMap(({ long }) => long ?? []))} operands=${words(operands)} ;;`;
  });
  return `_runner() {
  local command=runner current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} flags operands word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      ${infos
        .slice(1)
        .map(({ path }) => quoteWord(path))
        .join(' | ')}) command="$command $word" ;;
    esac
  done
  # Bash splits --flag=value into three words.
  [[ $current == = ]] && current=''
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD - 2]}
  case $command in
${commands.join('\n')}
  esac
  case "$command $previous" in
${values.join('\n')}
  esac
  [[ $current == -* ]] && operands=$flags
  COMPREPLY=($(compgen -W "$operands" -- "$current"))
}
complete -o default -F _runner runner
`;
}

function zshScript(infos: readonly CommandInfo[]): string {
  return `#compdef runner

${infos.map(zshFunction).join('\n')}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _runner "$@"; else compdef _runner runner; fi
`;
}

function zshFunction({ path, options, subcommands, choices }: CommandInfo): string {
  const name = `_${path.replaceAll(' ', '_')}`;
  const flags = options.flatMap(zshOption);
  const call = (...operands: string[]): string =>
    `_arguments -s -S ${[...flags, ...operands].map(quoteWord).join(' \\\n    ')}`;
  if (subcommands.length === 0) {
    return `${name}() {\n  ${call(choices.length > 0 ? `1:choice:(${choices.join(' ')})` : '*:file:_files')}\n}\n`;
  }
  const described = subcommands.map((one) => quoteWord(`${one.name()}:${one.description()}`));
  return `${name}() {
  local context state state_descr line
  local -A opt_args
  local -a subcommands=(
    ${described.join('\n    ')}
  )
  ${call('1:command:->command', '*::operand:->rest')} && return
  case $state in
    command) _describe command subcommands ;;
    rest) (( $+functions[${name}_$line[1]] )) && ${name}_$line[1] ;;
  esac
}
`;
}

function zshOption(option: Option): string[] {
  const description = option.description.replace(/[\\[\]:]/g, '\\$&');
  const choices = choicesOf(option);
  const value = option.required ? `:value:${choices.length > 0 ? `(${choices.join(' ')})` : '_files'}` : '';
  return spellingsOf(option).map((spelling) => {
    const joiner = option.required ? (spelling === option.long ? '=' : '+') : '';
    return `*${spelling}${joiner}[${description}]${value}`;
  });
}
