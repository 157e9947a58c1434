import { MASK } from '../../values/secret-set.ts';
import { appendFileSync, closeSync, openSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import { userName } from '../../config/user.ts';
import { messageOf, type Warn } from '../../errors/error.ts';
import { WriteBuffer } from '../write-buffer.ts';
import { FORMAT_VERSION, lineOf, type RunDetails, type Slice } from '../formats/entries.ts';
import type { Listener, SafeEvent } from '../safe/events.ts';
import { type Masker } from '../safe/masker.ts';
import { harmlessLine } from '../terminal/harmless.ts';
import { clip } from '../terminal/width.ts';
import { gitReader, projectOf } from './git.ts';
import { GIT_FILE, pruneRuns, RECORD_FILE, runFolder } from './runs.ts';
import { recordedBodies } from './trim.ts';

export interface HistoryOptions {
  readonly id: string;
  readonly commandLine: readonly string[];
  readonly slice?: Slice | undefined;
}

const MOST_ARGUMENTS = 40;
const LONGEST_ARGUMENT = 160;
/** Extra variables and the arguments of a module or of ssh, where people put passwords that nothing marks as secret. The long flags may be abbreviated. */
const PRIVATE_FLAG = /^(-[vbkKJCDof]*[eaU]|--(?:e|ar|url|ssh|scp|sftp)[a-z-]*=?)(.*)$/s;

/** Appends a run's events to its record. A record that cannot be written costs one warning, and the run goes on. */
export class Recorder implements Listener {
  private readonly buffer = new WriteBuffer((text) => this.attempt(() => appendFileSync(this.descriptor!, text)));
  private descriptor: number | undefined;
  private failed = false;
  private savingGit: Promise<void> | undefined;
  /** Warnings from before the start. A command that never starts a run leaves no record. */
  private readonly early: SafeEvent[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly options: HistoryOptions,
    private readonly masker: Masker,
    private readonly warn: Warn,
    private readonly readGit = gitReader(),
  ) {}

  handle(event: SafeEvent): void {
    if (this.failed) return;
    if (event.type === 'run-start') this.start(event);
    else if (this.descriptor === undefined) this.early.push(event);
    else this.write(event);
  }

  close(): Promise<void> | undefined {
    this.buffer.close();
    if (this.descriptor === undefined) return;
    this.attempt(() => closeSync(this.descriptor!));
    this.attempt(() => pruneRuns(this.settings), 'remove old runs from the history');
    return this.savingGit;
  }

  private start(event: Extract<SafeEvent, { type: 'run-start' }>): void {
    const { id, slice, commandLine } = this.options;
    const folder = runFolder(this.settings, id);
    this.attempt(() => {
      makeLocalFolder(folder, 0o700);
      this.descriptor = openSync(path.join(folder, RECORD_FILE), 'ax', 0o600);
    });
    const project = projectOf(event.playbooks);
    const { SUDO_USER: sudoUser } = process.env;
    this.write(event, {
      id,
      slice,
      folder: harmlessLine(process.cwd()),
      project: harmlessLine(project),
      user: harmlessLine(userName()),
      sudoUser: sudoUser ? harmlessLine(sudoUser) : undefined,
      commandLine: storedCommandLine(commandLine, this.masker),
    });
    for (const early of this.early.splice(0)) this.write(early);
    this.buffer.flush();
    this.savingGit = this.readGit(project).then((git) => {
      const text = `${JSON.stringify({ v: FORMAT_VERSION, ...git })}\n`;
      if (git) this.attempt(() => writeFileSync(path.join(folder, GIT_FILE), text, { mode: 0o600 }));
    });
  }

  private write(event: SafeEvent, run: RunDetails = {}): void {
    for (const body of recordedBodies(event, run)) this.buffer.write(lineOf(body, Date.now()));
  }

  private attempt(work: () => void, aim = 'keep this run in the history'): void {
    if (this.failed) return;
    try {
      work();
    } catch (error) {
      this.failed = true;
      this.warn({
        code: 'history-unwritable',
        message: `cannot ${aim}: ${messageOf(error)}`,
        hint: 'Set RUNNER_STATE_DIR to a folder that you can write to, or RUNNER_JOURNAL=false to keep no history.',
      });
    }
  }
}

export function storedCommandLine(words: readonly string[], masker: Masker): string[] {
  return words.slice(0, MOST_ARGUMENTS).map((word, index) => {
    const [, flag, attached = ''] = PRIVATE_FLAG.exec(word) ?? [];
    const isValue = PRIVATE_FLAG.exec(words[index - 1] ?? '')?.[2] === '';
    const kept = isValue ? hide(word) : flag ? flag + hide(attached) : word;
    return clip(harmlessLine(masker.mask(kept)), LONGEST_ARGUMENT);
  });
}

/** Only the first name is kept: what looks like a later one may be part of a quoted value. */
function hide(value: string): string {
  if (value === '' || value.startsWith('@')) return value;
  return (/^\w+=(?=[^=])/.exec(value)?.[0] ?? '') + MASK;
}
