// `runner plan --out`.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Summary } from '../../engine/approval/summary.ts';
import { EXIT, runPlays } from '../../engine/run.ts';
import { UsageError } from '../../errors/error.ts';
import { quoteWord } from '../../text/words.ts';
import type { PlanFlags } from '../play.ts';
import { journalKey, takeKeyFromEnvironment } from '../journal/key.ts';
import type { Session } from '../session/session.ts';
import { writePlanFile } from './format.ts';
import { inCheckout, optionsToSave } from './options.ts';
import { digestProject } from './project.ts';
import { Recording } from './recording.ts';
import { digestCheckout } from './unread.ts';

export function savingSession(session: Session, flags: PlanFlags, path: string): Session {
  const givenKey = takeKeyFromEnvironment();
  const salt = randomBytes(16).toString('hex');
  const recording = new Recording(flags.probe ?? false, salt);
  const { record, planner, inputs } = recording;
  const run: Session['run'] = async (plays, options) => {
    const { settings, warn } = options.project;
    const key = journalKey(givenKey, settings);
    const status = await runPlays(plays, options);
    if (status !== EXIT.ok && status !== EXIT.changed) {
      const reason = status === EXIT.interrupted ? 'was interrupted' : 'has a host that fails or cannot be reached';
      warn({ code: 'plan-not-saved', message: `${path} is not written, since the plan ${reason}` });
      return status;
    }
    const files = await recording.files(settings);
    requireReplaceable(
      path,
      files.map(([file]) => file),
    );
    const variables = [...record.variables].sort();
    const { hosts } = new Summary(record, options.variables.inventory, variables);
    const playbooks = session.playbooks.map(inCheckout);
    const plan = { salt, playbooks, options: optionsToSave(flags), folder: process.cwd(), files, variables, hosts };
    const unread = record.possibleFiles.size > 0 ? digestCheckout() : undefined;
    writePlanFile(path, { ...plan, project: digestProject(playbooks[0]!, path, settings), unread }, key);
    options.emit({ type: 'notice', verbosity: 0, text: `Saved. To carry it out: runner apply ${quoteWord(path)}` });
    return status;
  };
  return { ...session, key: givenKey, planner, onRead: inputs.onRead, run };
}

function requireReplaceable(path: string, inputs: readonly string[]): void {
  const isInput = inputs.some((file) => resolve(file) === resolve(path));
  if (!isInput && (statSync(path, { throwIfNoEntry: false })?.isFile() ?? true)) return;
  throw new UsageError(
    'usage',
    `--out would replace ${path}, which is ${isInput ? 'part of the project' : 'no regular file'}`,
    {
      hint: 'Give the plan a file of its own, such as release.plan.',
    },
  );
}
