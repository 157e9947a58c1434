// Writes one journal's file.
import { randomBytes } from 'node:crypto';
import { appendFileSync, closeSync, fsyncSync, futimesSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import type { Header } from './store.ts';
import { Seal } from './sealing.ts';

export class SealedWriter {
  private readonly descriptor: number;
  private readonly seal: Seal;
  private lines = 0;

  constructor(
    private path: string,
    header: Omit<Header, 'salt'>,
    key: string,
  ) {
    const line = JSON.stringify({ ...header, salt: randomBytes(16).toString('base64url') });
    this.seal = new Seal(key, line);
    makeLocalFolder(dirname(path), 0o700);
    this.descriptor = openSync(path, 'wx', 0o600);
    appendFileSync(this.descriptor, `${line}\n`);
  }

  write(text: string): void {
    appendFileSync(this.descriptor, `${this.seal.close(text, this.lines++)}\n`);
  }

  touch(): void {
    futimesSync(this.descriptor, new Date(), new Date());
  }

  moveTo(path: string): void {
    renameSync(this.path, path);
    this.path = path;
  }

  /** Ends the file under this name, safe from a power cut. */
  keep(path: string): void {
    fsyncSync(this.descriptor);
    this.moveTo(path);
    closeSync(this.descriptor);
  }

  discard(): void {
    rmSync(this.path, { force: true });
    closeSync(this.descriptor);
  }
}
