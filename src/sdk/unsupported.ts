/**
 * Thrown by `read` for a case that the module does not cover, such as `new Unsupported('an encrypted key')`. A built-in
 * module that stands for a collection's then leaves the task to that one. For any other module, the task fails.
 */
export class Unsupported extends Error {
  constructor(readonly what: string) {
    super(`${what} is not supported`);
  }
}
