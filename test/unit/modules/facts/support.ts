import { Data } from 'playbook-runner';
import { ProbeResults } from '../../../../modules/facts/probe.ts';

/** What a collector makes of a host that has these files and paths, and whose scripts printed `outputs`. */
export function collect(
  collector,
  { files = {}, paths = [] as string[], outputs = {}, known = {} },
): Record<string, unknown> {
  const printed = Object.entries<string>(files).map(([path, text]) => `==> ${path} <==\n${text}`);
  const sections = {
    uname: 'Linux web 6.1.0 #1 SMP x86_64\n',
    files: printed.join('\n'),
    paths: paths.join('\n'),
    ...outputs,
  };
  const facts = collector.facts(new ProbeResults(new Map(Object.entries(sections))), { warn() {} }, known);
  return JSON.parse(Data.of(facts).toJson());
}
