// Samples of the operations of git, unarchive and synchronize.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import type { Change } from 'playbook-runner';
import { rsync } from '../../../modules/files/synchronize-rsync.ts';
import { unpack } from '../../../modules/files/unarchive-unpack.ts';
import { checkout, clone, fetch, moveGitFolder, updateSubmodules } from '../../../modules/network/git/operations.ts';
import type { Sample } from './samples.ts';

/** `setup` runs once in the scratch folder. The change is planned until the shell condition `done` holds there. */
function sample(setup: string, done: string, change: (folder: string) => Change, again: Sample['again']): Sample {
  return {
    async plan(_, cwd) {
      if (!fs.existsSync(`${cwd}/ready`)) execSync(`set -e; ${setup}; touch ready`, { cwd, stdio: 'pipe' });
      return execSync(`if ${done}; then echo yes; fi`, { cwd, stdio: 'pipe' }).length > 0 ? [] : [change(cwd)];
    },
    again,
  };
}

const GIT = 'git -c protocol.file.allow=always -c user.name=Ann -c user.email=ann@example.com';
const commit = (text: string) => `echo ${text} >origin/f; git -C origin add f; ${GIT} -C origin commit -m ${text}`;
const ORIGIN = `git init -b main origin; ${commit('one')}`;
const BEHIND = `${ORIGIN}; git clone origin app; ${commit('two')}`;
const target = { kind: 'branch', name: 'main', commit: 'abc' } as const;

function repositoryIn(folder: string) {
  const url = `${folder}/origin`;
  return { repo: url, url, dest: `${folder}/app`, remote: 'origin', version: 'main', executable: GIT } as never;
}

export const TRANSFER_SAMPLES: Record<string, Sample> = {
  'git.clone': sample(
    ORIGIN,
    'grep -q one app/f',
    (at) => clone.plan({ repository: repositoryIn(at), target }),
    'refused',
  ),
  'git.fetch': sample(
    BEHIND,
    'git -C app show origin/main:f | grep -q two',
    (at) => fetch.plan({ repository: repositoryIn(at), target, oldUrl: 'old' }),
    'harmless',
  ),
  'git.checkout': sample(
    `${BEHIND}; git -C app fetch`,
    'grep -q two app/f',
    (at) => checkout.plan({ repository: repositoryIn(at), target, before: 'a', after: 'b' }),
    'harmless',
  ),
  'git.submodules': sample(
    `${ORIGIN}; git init top; ${GIT} -C top submodule add ../origin sub; ${GIT} -C top commit -m sub; git clone top app`,
    'grep -q one app/sub/f',
    (at) => updateSubmodules.plan({ repository: repositoryIn(at), found: '' }),
    'harmless',
  ),
  'git.move': sample(
    BEHIND,
    '[ -f app/.git ] && [ -f moved/config ]',
    (at) => moveGitFolder.plan({ repository: repositoryIn(at), from: `${at}/app/.git`, to: `${at}/moved` }),
    'refused',
  ),
  unpack: sample(
    'echo a >f; tar -cf a.tar f; mkdir out',
    'cmp f out/f',
    (at) => {
      const [src, dest] = [`${at}/a.tar`, `${at}/out`];
      return unpack.plan({ src, dest, paths: ['f'], outdated: ['f'], command: ['tar', '-xf', src, '-C', dest] });
    },
    'harmless',
  ),
  // These tests cannot count on rsync, so a script stands in for it. The system tests run the real one.
  rsync: {
    ...sample(
      'echo a >f',
      'cmp f copy',
      (at) => rsync.plan({ source: `${at}/f`, destination: `${at}/copy`, options: [], onController: false, env: {} }),
      'harmless',
    ),
    files: { 'bin/rsync': '#!/bin/sh\nexec cp "$@"\n' },
  },
};
