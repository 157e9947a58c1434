// The conformance cases of the file and command modules, where every program but Node is BusyBox.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, test } from 'vitest';
import { findCases, runPlaybookCase } from '../../conformance/cases.ts';
import { RUNNER } from '../../support/process.ts';
import { bootHost } from '../support/lab.ts';

const folder = path.join(import.meta.dirname, '../../conformance/cases/playbooks/modules');
const SUBJECTS =
  /^(arguments|assemble|awkward|blockinfile|command|copy|fetch|file|find|ini-file|lineinfile|raw|replace|script|shell|slurp|stat|tempfile|template|unarchive)-/;

const names = findCases(folder)
  .map((file) => path.basename(file))
  .filter(
    (name) => SUBJECTS.test(name) && !/\b(bash|git|rsync)\b/.test(fs.readFileSync(path.join(folder, name), 'utf8')),
  );

// The cases take controller and host to be one machine. So they run here, with the host's programs mounted over ours.
const ONLY_BUSYBOX = `programs=$1; exec 7<"$2"; shift 2
mount -t tmpfs none /usr/sbin && mount --bind "$programs" /usr/bin && PATH=/bin exec /proc/self/fd/7 "$@"`;

let tool: string[];

beforeAll(async () => {
  const host = await bootHost({ image: 'busybox' });
  tool = ['unshare', '--mount', 'sh', '-c', ONLY_BUSYBOX, 'sh', host.path('/bin'), ...RUNNER, 'play'];
});

test.concurrent.for(names)('%s', async (name, { expect }) => {
  const { actual, expected, stderr } = await runPlaybookCase(tool, path.join(folder, name));
  expect(actual, stderr).toBe(expected);
});
