import path from 'node:path';
import { loadSettings } from '../../../src/config/settings.ts';
import type { RunEvent } from '../../../src/engine/events.ts';
import type { Problem } from '../../../src/errors/error.ts';
import { Recorder, type HistoryOptions } from '../../../src/report/history/recorder.ts';
import { newRunId, runFolder } from '../../../src/report/history/runs.ts';
import type { ProjectFolder } from '../../support/project.ts';
import { maskerOf, printed } from './events.ts';

export const RUN_START: RunEvent = { type: 'run-start', playbooks: ['site.yml'], check: false };

/** Settings under which runs are kept where the project's own `runner` looks for them. */
export function settingsOf({ home, dir }: ProjectFolder, state = path.join(home, '.local/state/runner')) {
  return loadSettings({ env: { ANSIBLE_CONFIG: '/dev/null', RUNNER_STATE_DIR: state }, cwd: dir, warn() {} });
}

/** Keeps a run of these events in the project's history. */
export function record(
  project: ProjectFolder,
  events: RunEvent[],
  { masker = maskerOf(), settings = settingsOf(project), ...given }: RecordOptions = {},
) {
  const options = { id: newRunId(), commandLine: ['play', 'site.yml'], ...given };
  const warnings: Problem[] = [];
  printed(() => new Recorder(settings, options, masker, (one) => warnings.push(one)), [RUN_START, ...events], masker);
  const folder = runFolder(settings, options.id);
  return { id: options.id, folder, file: path.join(folder, 'events.ndjson'), warnings };
}

type RecordOptions = Partial<HistoryOptions> & {
  masker?: ReturnType<typeof maskerOf>;
  settings?: ReturnType<typeof settingsOf>;
};
