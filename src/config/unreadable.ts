import { messageOf, RunnerError } from '../errors/error.ts';

const REASONS = new Map([
  ['ENOENT', 'it does not exist'],
  ['ENOTDIR', 'it does not exist'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
]);

/** For a failure to read the controller's file that `subject` names. */
export function unreadable(subject: string, error: unknown): RunnerError {
  const { code = '' } = error as NodeJS.ErrnoException;
  const kind = code === 'ENOENT' || code === 'ENOTDIR' ? 'missing-file' : 'file-unreadable';
  return new RunnerError(kind, `cannot read ${subject}: ${REASONS.get(code) ?? messageOf(error)}`);
}
