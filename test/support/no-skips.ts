import type { Reporter, TestModule, Vitest } from 'vitest/node';

/** Fails a run in which a test was skipped, unless the command line chose tests by name. */
export class NoSkipsReporter implements Reporter {
  #vitest?: Vitest;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[], _errors: unknown, reason: string): void {
    if (reason !== 'passed' || this.#vitest?.config.testNamePattern) return;
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      console.error(`A skipped test fails the run: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  }
}
