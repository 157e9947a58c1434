import { resolve } from 'node:path';
import type { RunInfo } from '../../engine/events.ts';
import { digest } from '../../engine/journal/stamps.ts';
import { optionsOf, type Command } from '../journal/identity.ts';
import type { Workspace } from '../workspace.ts';

export function runInfoOf(command: Command, workspace: Workspace): RunInfo {
  const { playbooks, flags, step } = command;
  const { settings } = workspace.project;
  const [tags, skipTags] = [settings.get('TAGS_RUN'), settings.get('TAGS_SKIP')];
  const { extraVars = [] } = flags;
  // A short value of `-e` could be guessed from its digest, so a run that has one is compared with no other.
  const isComparable = !step && extraVars.every((value) => value.startsWith('@'));
  const files = [...playbooks, ...extraVars.map((value) => value.slice(1))].map((name) => resolve(name));
  return {
    playbooks,
    check: workspace.variables.check,
    limit: flags.limit,
    tags: tags.length > 0 ? tags : undefined,
    skipTags: skipTags.length > 0 ? skipTags : undefined,
    options: isComparable ? digest(JSON.stringify([files, settings.file, optionsOf(command, workspace)])) : undefined,
  };
}
