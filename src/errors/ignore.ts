/** The result of a system call or a parse, or undefined where its failure only means that there is none. */
export function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
