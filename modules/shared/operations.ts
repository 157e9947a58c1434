import type { DefinedOperation } from 'playbook-runner';

/** The kinds of operation that the built-in modules define, by name. Each is loaded when a stored operation first names it. */
export const operations: Readonly<Record<string, () => Promise<DefinedOperation>>> = {
  'crontab.install': async () => (await import('../system/cron/crontab.ts')).installCrontab,
  'database.load': async () => (await import('../databases/shared/dump-file.ts')).loadDump,
  'database.statements': async () => (await import('../databases/shared/statements.ts')).runStatements,
  'ec2.capacity': async () => (await import('../cluster/agnosticd-odcr/capacity.ts')).reserveCapacity,
  'group.state': async () => (await import('../system/accounts/group-operation.ts')).changeGroup,
  'kube.await-node': async () => (await import('../cluster/kube-upgrade-state/kubectl.ts')).awaitNode,
  'mount.state': async () => (await import('../system/kernel/mount-commands.ts')).changeMount,
  'service.state': async () => (await import('../system/service/operations.ts')).changeService,
  setting: async () => (await import('../system/setting.ts')).changeSetting,
  'systemd.reload': async () => (await import('../system/service/operations.ts')).reloadSystemd,
  'user.home': async () => (await import('../system/accounts/home.ts')).makeHome,
  'user.remove': async () => (await import('../system/accounts/user-operations.ts')).removeUser,
  'user.save': async () => (await import('../system/accounts/user-operations.ts')).saveUser,

  download: async () => (await import('../network/get-url/download.ts')).download,
  'git.checkout': async () => (await import('../network/git/operations.ts')).checkout,
  'git.clone': async () => (await import('../network/git/operations.ts')).clone,
  'git.fetch': async () => (await import('../network/git/operations.ts')).fetch,
  'git.move': async () => (await import('../network/git/operations.ts')).moveGitFolder,
  'git.submodules': async () => (await import('../network/git/operations.ts')).updateSubmodules,
  rsync: async () => (await import('../files/synchronize-rsync.ts')).rsync,
  unpack: async () => (await import('../files/unarchive-unpack.ts')).unpack,
  'packages.cache': async () => (await import('../packages/manager/cache.ts')).cache,
  'packages.document': async () => (await import('../cluster/packages/finalize.ts')).writeDocument,
  'packages.setting': async () => (await import('../packages/manager/setting.ts')).setting,
  'packages.transaction': async () => (await import('../packages/manager/transaction.ts')).transaction,
  'pip.packages': async () => (await import('../repositories/pip/install.ts')).pipPackages,
};
