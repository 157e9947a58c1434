// Few templates change a list or dict. Only those are given copies of the variables that they read.
import { typeError } from '../errors.ts';

export const CHANGING_METHODS: ReadonlySet<string> = new Set(
  'append clear extend insert pop popitem remove reverse setdefault sort update'.split(' '),
);

// Rendering is synchronous, so one flag also covers the variables that the template reads, other hosts' included.
let copying = false;

export function readsCopies(): boolean {
  return copying;
}

export function withCopies<Result>(render: () => Result): Result {
  const before = copying;
  copying = true;
  try {
    return render();
  } finally {
    copying = before;
  }
}

/** Keeps a template that hides a change from the compiler from changing a variable for everyone. */
export function checkMayCall(method: string): void {
  if (!copying && CHANGING_METHODS.has(method))
    throw typeError(`"${method}" cannot be called under another name`, `Write ".${method}(...)".`);
}
