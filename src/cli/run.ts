// `runner run`: a play of one task, made from the command line.
import { resolve } from 'node:path';
import { findPlayHosts } from '../engine/play-hosts.ts';
import { UsageError } from '../errors/error.ts';
import type { Play } from '../project/model.ts';
import { loadPlays } from '../project/playbook.ts';
import type { Project } from '../project/project.ts';
import { whole } from '../project/written.ts';
import { authored } from '../values/markers.ts';
import { Dict, type Value } from '../values/value.ts';
import { parseYaml } from '../values/yaml/load.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { runSession } from './session/session.ts';
import type { Workspace } from './workspace.ts';

export interface AdHocFlags extends RunFlags {
  readonly moduleName?: string;
  readonly args?: string;
  readonly background?: number;
  readonly poll?: string;
  readonly taskTimeout?: number;
  readonly playbookDir?: string;
}

export function runAdHoc(pattern: string, flags: AdHocFlags): Promise<number> {
  return runSession({
    flags,
    playbooks: [],
    overrides: (settings) =>
      settings.with({
        DEFAULT_MODULE_NAME: flags.moduleName,
        DEFAULT_MODULE_ARGS: flags.args,
        TASK_TIMEOUT: flags.taskTimeout,
      }),
    load({ project }) {
      const folder = resolve(flags.playbookDir ?? project.settings.get('PLAYBOOK_DIR') ?? '.');
      const play = Dict.of({
        name: 'Ansible Ad-Hoc',
        hosts: pattern,
        gather_facts: false,
        tasks: [taskOf(flags, project, folder)],
      });
      return loadPlays(project, whole([play]), folder);
    },
    list: flags.listHosts ? listHosts : undefined,
  });
}

function taskOf({ background, poll }: AdHocFlags, { settings, modules }: Project, playbookFolder: string): Dict {
  const module = settings.get('DEFAULT_MODULE_NAME');
  const text = settings.get('DEFAULT_MODULE_ARGS') ?? '';
  if (text.trim() === '' && modules.traitsOf(modules.find(module, { collections: [], playbookFolder })).needsCommand) {
    throw new UsageError('usage', `the module ${module} needs a command to run`, {
      hint: 'Give one, as in -a uptime, or name another module, as in -m ping.',
    });
  }
  return Dict.of({ [module]: readArgs(text), async: background === undefined ? undefined : BigInt(background), poll });
}

function readArgs(text: string): Value {
  return /^\s*\{\s*["}]/.test(text)
    ? parseYaml({ path: '<module arguments>', text }, { authored: true })
    : authored(text);
}

function listHosts(plays: readonly Play[], { variables, limit }: Workspace): string {
  const { hosts } = findPlayHosts(plays[0]!, variables, limit);
  return `  hosts (${hosts.length}):\n${hosts.map((host) => `    ${host}\n`).join('')}`;
}
