// A sample of each kind of operation. Add one for a new kind.
import fs from 'node:fs';
import { inspectFile, planCommand, planFile, planFolder, planLink, planRemoval, planTree, sh } from 'playbook-runner';
import type { Change, Host } from 'playbook-runner';
import { setAcl } from '../../../modules/access/acl/operation.ts';
import { runManager } from '../../../modules/packages/manager/program.ts';
import { runNpm } from '../../../modules/software/npm/operation.ts';
import { download } from '../../../modules/network/get-url/download.ts';
import { DATABASE_SAMPLES } from './database-samples.ts';
import { SYSTEM_SAMPLES } from './system-samples.ts';
import { TRANSFER_SAMPLES } from './transfer-samples.ts';
import { writeDocument } from '../../../modules/cluster/packages/finalize.ts';
import { planAptUpdate } from '../../../modules/packages/manager/cache.ts';
import { planAptMark } from '../../../modules/packages/manager/setting.ts';
import { transaction } from '../../../modules/packages/manager/transaction.ts';
import { pipPackages } from '../../../modules/repositories/pip/install.ts';

export interface Sample {
  /** What is in the scratch folder at first. Text that starts with `#!` is executable, and `bin` comes first on `PATH`. */
  files?: Record<string, string>;
  /** Reads the local host and plans. Once that is applied, it must plan nothing. */
  plan(host: Host, folder: string): Promise<readonly Change[]>;
  /** Applying the same operations a second time is refused as stale, is refused by the program, or else does no harm. */
  again: 'stale' | 'refused' | 'harmless';
}

const look = (host: Host, path: string) => inspectFile(host, path, { content: true });

/** A sample whose program is a stand-in, and which is done once that has been given these last words. */
function calling(program: string, words: string, plan: () => readonly Change[]): Sample {
  return {
    files: { [`bin/${program}`]: '#!/bin/sh\necho "$*" >>"$0.log"', [`bin/${program}.log`]: '' },
    plan: async (_, folder) =>
      fs.readFileSync(`${folder}/bin/${program}.log`, 'utf8').includes(`${words}\n`) ? [] : plan(),
    again: 'harmless',
  };
}

export const SAMPLES: Record<string, Sample> = {
  ...SYSTEM_SAMPLES,
  ...DATABASE_SAMPLES,
  'acl.set': calling('setfacl', '-m u:ann:r /f', () => {
    const files = [{ path: '/f', special: 0, before: [], after: [['user:ann', 4] as [string, number]] }];
    const scripts = { setfacl: sh`setfacl -m u:ann:r /f`, getfacl: sh`:` };
    return [setAcl.plan({ path: '/f', ...scripts, isDefault: false, recursive: false, files })];
  }),
  command: {
    files: { count: '' },
    async plan(host, folder) {
      const { checksum } = await inspectFile(host, `${folder}/count`, { checksum: true });
      const expects = { query: sh`cat ${folder}/count`, checksum: checksum! };
      const wanted = { subject: 'count', script: sh`cat >>${folder}/count`, stdin: Buffer.from('1'), expects };
      return fs.readFileSync(`${folder}/count`, 'utf8') === '1' ? [] : [planCommand(wanted)];
    },
    again: 'stale',
  },
  ...TRANSFER_SAMPLES,
  download: {
    files: { source: 'a' },
    async plan(host, folder) {
      const request = { url: `file://${folder}/source`, folder: `${folder}/temporary`, read: false };
      const { content } = await look(host, `${folder}/temporary/body`);
      return String(content) === 'a' ? [] : [download.plan({ request, dest: `${folder}/dest` })];
    },
    again: 'harmless',
  },
  'file.attributes': {
    files: { conf: 'a' },
    plan: async (host, folder) => planFile(await look(host, `${folder}/conf`), { mode: '0604', mtime: 1000 }),
    again: 'harmless',
  },
  'file.folder': {
    plan: async (host, folder) => planFolder(await look(host, `${folder}/a/b`), { mode: '0750' }),
    again: 'harmless',
  },
  'file.link': {
    files: { link: 'a' },
    plan: async (host, folder) => planLink(await look(host, `${folder}/link`), { target: 'elsewhere' }),
    again: 'harmless',
  },
  'file.remove': {
    files: { a: 'a', b: 'b' },
    plan: async (host, folder) =>
      (await Promise.all(['a', 'b'].map((name) => look(host, `${folder}/${name}`)))).flatMap(planRemoval),
    again: 'stale',
  },
  'file.tree': {
    files: { old: 'a' },
    plan: async (host, folder) =>
      planTree([
        { before: await look(host, `${folder}/old`), content: 'b' },
        { before: await look(host, `${folder}/new`), folder: true },
        { before: await look(host, `${folder}/new/file`), content: Buffer.of(0, 255), mode: '0600' },
        { before: await look(host, `${folder}/new/link`), target: 'file' },
      ]),
    again: 'stale',
  },
  'file.write': {
    files: { conf: 'a' },
    plan: async (host, folder) =>
      planFile(await look(host, `${folder}/conf`), { content: Buffer.of(0, 255), mode: '0600' }),
    again: 'stale',
  },
  'npm.packages': calling('npm', 'install demo', () => [
    runNpm.plan({ script: sh`npm install demo`, env: {}, root: '/p', touches: [], deltas: [], undo: [] }),
  ]),
  'packages.cache': calling('apt-get', 'update', () => [
    planAptUpdate({ update_cache_retries: 1, update_cache_retry_max_delay: 0 }),
  ]),
  'packages.document': {
    async plan(_, folder) {
      const dest = `${folder}/new/cluster.yaml`;
      return fs.existsSync(dest) && fs.readFileSync(dest, 'utf8') === 'a'
        ? []
        : [writeDocument.plan({ dest, before: '', after: 'a' })];
    },
    again: 'harmless',
  },
  'packages.program': calling('pacman', '-Sy', () => [runManager.plan({ script: sh`pacman -Sy`, undo: [] })]),
  'packages.setting': calling('apt-mark', 'manual demo', () => planAptMark('manual', ['demo'])),
  'packages.transaction': calling('apt-get', 'install demo=1', () => [
    transaction.plan({
      command: { program: 'apt-get', words: ['install', 'demo=1'], lockTimeout: 0 },
      deltas: [{ name: 'demo', arch: '', before: null, after: '1' }],
    }),
  ]),
  'pip.packages': calling('pip', 'install demo', () => {
    const words = ['install', 'demo'];
    const wanted = {
      environment: 'system',
      state: 'present',
      packages: ['demo'],
      requirements: undefined,
      virtualenv: undefined,
      isOpen: false,
      listing: sh`:`,
    };
    const undoable = { locate: sh`set -- pip`, virtualenv: undefined, variables: [], requirements: undefined, words };
    return [pipPackages.plan({ ...wanted, undoable, setup: sh`set -- pip`, words, shown: words, breaksSystem: false })];
  }),
};
