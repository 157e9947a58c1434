// Lab hosts whose package manager, apt or dnf, sees a repository of tiny packages.
import fs from 'node:fs';
import { bootHost, SYSTEM, type LabHost } from './lab.ts';
import { writeTree, type TinyRepository } from './tiny-packages.ts';

/** Where a node has its repository. */
const TINY_REPOSITORY = '/srv/tiny';

export class PackageNode {
  private constructor(
    readonly host: LabHost,
    readonly manager: 'apt' | 'dnf',
    /** What it had before any tiny package. */
    private readonly own: Set<string>,
  ) {}

  /** Debian 12 with fresh indexes. `withDebian` keeps the lab's repository of real packages beside the tiny one. */
  static async apt(repository: TinyRepository, { withDebian = false } = {}): Promise<PackageNode> {
    const [host, debs] = await Promise.all([bootHost(), repository.debs()]);
    fs.cpSync(debs, host.path(TINY_REPOSITORY), { recursive: true });
    const list = withDebian ? '/etc/apt/sources.list.d/tiny.list' : '/etc/apt/sources.list';
    writeTree(host.root, {
      [list]: `deb [trusted=yes] file:${TINY_REPOSITORY} ./\n`,
      '/etc/dpkg/dpkg.cfg.d/fast': 'force-unsafe-io\n',
    });
    const names = await host.sh(`apt-get -qq update && dpkg-query -W -f '\${Package}\\n'`);
    return new PackageNode(host, 'apt', new Set(names.split('\n')));
  }

  /** Debian's builds of dnf and rpm, on a host that says it is Rocky Linux 9. On sid it is dnf5. */
  static async dnf(repository: TinyRepository): Promise<PackageNode> {
    const packages = SYSTEM === 'sid' ? ['dnf5', 'python3-libdnf5', 'rpm'] : ['dnf', 'rpm'];
    const [host, rpms] = await Promise.all([bootHost({ packages }), repository.rpms()]);
    fs.cpSync(rpms, host.path(TINY_REPOSITORY), { recursive: true });
    writeTree(host.root, {
      // Debian's rpm would give each user a database of their own.
      '/etc/rpm/macros.lab': '%_dbpath /var/lib/rpm\n',
      '/etc/dnf/dnf.conf': '[main]\ngpgcheck=1\nbest=True\nclean_requirements_on_remove=True\n',
      '/etc/dnf/vars/releasever': '9\n',
      '/etc/yum.repos.d/tiny.repo': `[tiny]\nname=Tiny\nbaseurl=file://${TINY_REPOSITORY}\ngpgcheck=0\n`,
    });
    // Debian's dnf5 comes with this plugin on, and it fails without createrepo.
    fs.rmSync(host.path('/etc/dnf/libdnf5-plugins/local.conf'), { force: true });
    // Gathered facts go by these files as well as by os-release.
    await host.sh(`rpm --initdb && rm /etc/debian_version && echo 'Rocky Linux release 9.4' >/etc/redhat-release`);
    const node = new PackageNode(host, 'dnf', new Set());
    node.claimRelease('rocky', '9.4');
    return node;
  }

  /** Rewrites its os-release. */
  claimRelease(id: string, version: string): void {
    const like = this.manager === 'apt' ? 'debian' : 'rhel centos fedora';
    const text = `NAME="${id}"\nID="${id}"\nID_LIKE="${like}"\nVERSION_ID="${version}"\n`;
    writeTree(this.host.root, { '/usr/lib/os-release': text });
  }

  /** Leaves it with exactly these tiny packages, each by name and version, without asking apt or dnf. */
  async reset(packages: Record<string, string> = {}): Promise<void> {
    const files = Object.entries(packages).map(([name, version]) => {
      const bare = version.replace(/^\d+:/, '');
      return `${TINY_REPOSITORY}/${this.manager === 'apt' ? `${name}_${bare}.deb` : `${name}-${bare}.noarch.rpm`}`;
    });
    const known = (await this.#list()).map(([name]) => name).join(' ');
    const [remove, install] =
      this.manager === 'apt' ? ['dpkg --force-all --purge', 'dpkg -i'] : ['rpm -e --nodeps --allmatches', 'rpm -i'];
    const steps = [known && `${remove} ${known}`, files.length > 0 && `${install} ${files.join(' ')}`];
    await this.host.sh([...steps.filter(Boolean), 'rm -f /var/lib/apt/extended_states'].join(' && '));
  }

  /** Its tiny packages: the version of each, or dpkg's word for one that is not installed. */
  async packages(): Promise<Record<string, string>> {
    const rows = await this.#list();
    return Object.fromEntries(rows.map(([name, version, status]) => [name, status === 'installed' ? version : status]));
  }

  async #list(): Promise<string[][]> {
    const output = await this.host.sh(
      this.manager === 'apt'
        ? `dpkg-query -W -f '\${Package} \${Version} \${db:Status-Status}\\n'`
        : `rpm -qa --qf '%{NAME} %{EVR} installed\\n'`,
    );
    return output
      .split('\n')
      .map((line) => line.split(' '))
      .filter(([name = '']) => name !== '' && !this.own.has(name));
  }
}
