// Makes a run undoable. Nothing is written anywhere until it changes something.
import type { Settings } from '../../config/settings.ts';
import type { Emit } from '../../engine/events.ts';
import { UndoRecorder } from '../../engine/undo/recorder.ts';
import { Rollback } from '../../engine/undo/rollback.ts';
import type { Connections } from '../../host/connections.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import { thisProcess } from '../journal/owner.ts';
import { KEPT_FLAGS, listRecords, RECORD_VERSION, RecordFile } from './records.ts';

export interface UndoRequest {
  readonly runId: string;
  readonly playbooks: readonly string[];
  readonly flags: RunFlags;
}

export function openUndo(
  { runId, playbooks, flags }: UndoRequest,
  settings: Settings,
  connections: Connections,
): { recorder: UndoRecorder; close(emit: Emit, hasFailed: boolean): void } {
  const file = new RecordFile(settings, runId);
  const limits = {
    parent: settings.get('RUNNER_UNDO_DIR'),
    days: settings.get('RUNNER_UNDO_DAYS'),
    megabytes: settings.get('RUNNER_UNDO_MEGABYTES'),
  };
  const time = Date.now();
  let isStarted = false;
  const recorder = new UndoRecorder(runId, limits, (note) => {
    if (!isStarted) {
      listRecords(settings);
      const kept = Object.fromEntries(KEPT_FLAGS.map((name) => [name, flags[name]]));
      file.append({ undo: RECORD_VERSION, cwd: process.cwd(), playbooks, flags: kept, owner: thisProcess(), time });
      isStarted = true;
    }
    file.append(note);
  });
  if (flags.rollback) recorder.rollback = new Rollback(recorder, connections, settings.get('RUNNER_ROLLBACK_SECONDS'));
  return {
    recorder,
    close(emit, hasFailed) {
      const { hosts, machines } = recorder.record;
      if (hosts.length === 0) return file.remove();
      file.append({ ended: true });
      const text = `To take it back: runner undo ${runId}`;
      if (machines.size > 0) emit({ type: 'notice', text, verbosity: hasFailed ? 0 : 1 });
    },
  };
}
