import type { Play } from '../project/model.ts';
import { loadPlaybook } from '../project/playbook.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { listPlaybooks } from './list.ts';
import { runSession, type Session } from './session/session.ts';

export interface PlayFlags extends RunFlags {
  readonly tags?: string[];
  readonly skipTags?: string[];
  readonly startAtTask?: string;
  readonly resume?: boolean;
  readonly startOver?: boolean;
  readonly step?: boolean;
  readonly forceHandlers?: boolean;
  readonly listTasks?: boolean;
  readonly listTags?: boolean;
  readonly syntaxCheck?: boolean;
}

export interface PlanFlags extends PlayFlags {
  readonly probe?: boolean;
  readonly out?: string;
}

export function play(playbooks: readonly string[], flags: PlayFlags): Promise<number> {
  return runSession({ ...playSession(playbooks, flags), offersResume: true });
}

export function playSession(playbooks: readonly string[], flags: PlayFlags): Session {
  const tags = (given: string[] | undefined): string[] | undefined =>
    given?.flatMap((list) => list.split(',')).map((tag) => tag.trim());
  const onlyLists = flags.listHosts || flags.listTasks || flags.listTags || flags.syntaxCheck;
  let loaded: [string, Play[]][] = [];
  return {
    flags,
    playbooks,
    startAt: flags.startAtTask,
    step: flags.step,
    resume: flags.resume,
    startOver: flags.startOver,
    overrides: (settings) =>
      settings.with({
        TAGS_RUN: tags(flags.tags),
        TAGS_SKIP: tags(flags.skipTags),
        DEFAULT_FORCE_HANDLERS: flags.forceHandlers,
      }),
    load({ project }) {
      loaded = playbooks.map((name) => [name, loadPlaybook(project, name)]);
      return loaded.flatMap(([, plays]) => plays);
    },
    list: onlyLists ? (_, workspace) => listPlaybooks(loaded, flags, workspace) : undefined,
  };
}
