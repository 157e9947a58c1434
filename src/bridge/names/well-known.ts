// The collections of the short module names that roles commonly use. This table is used only when ansible-core, which
// has a complete one, is not installed.
const MODULES_BY_COLLECTION: Readonly<Record<string, string>> = {
  'ansible.builtin':
    'apt apt_key apt_repository assemble blockinfile command copy cron deb822_repository debconf dnf dnf5 ' +
    'dpkg_selections expect fetch file find get_url getent git group hostname iptables known_hosts lineinfile ' +
    'mount_facts package package_facts ping pip reboot replace rpm_key script service service_facts setup shell slurp ' +
    'stat subversion systemd systemd_service sysvinit tempfile template unarchive uri user wait_for ' +
    'wait_for_connection yum yum_repository',
  'ansible.posix': 'acl at authorized_key firewalld mount patch seboolean selinux synchronize sysctl',
  'community.general':
    'alternatives apache2_mod_proxy apache2_module apk apt_rpm archive bower bundler capabilities cloudflare_dns ' +
    'composer consul consul_* cpanm cronvar crypttab dconf django_manage dpkg_divert easy_install filesystem flatpak ' +
    'flatpak_remote gem git_config github_* gitlab_* haproxy hg homebrew homebrew_* htpasswd ini_file interfaces_file ' +
    'ipa_* iso_extract java_cert java_keystore jenkins_* kernel_blacklist keycloak_* ldap_* listen_ports_facts ' +
    'locale_gen logstash_plugin lvg lvol lxc_container lxd_* macports mail make maven_artifact modprobe monit nmcli ' +
    'npm nsupdate open_iscsi openbsd_pkg opkg osx_defaults pacman pam_limits pamd parted pear pids pkg5 pkg5_publisher ' +
    'pkgin pkgng pkgutil portage portinstall puppet read_csv redhat_subscription redis rhn_* rhsm_* runit sefcontext ' +
    'selinux_permissive selogin seport slack slackpkg snap sorcery supervisorctl svc svr4pkg swdepot swupd syslogger ' +
    'sysrc terraform timezone ufw urpmi xattr xbps xml yarn zfs zfs_facts zypper zypper_repository',
  'community.crypto': 'acme_* get_certificate luks_device openssh_cert openssh_keypair openssl_*',
  'community.docker': 'docker_*',
  'community.grafana': 'grafana_*',
  'community.libvirt': 'virt virt_net virt_pool',
  'community.mongodb': 'mongodb_*',
  'community.mysql': 'mysql_*',
  'community.postgresql': 'postgresql_*',
  'community.proxysql': 'proxysql_*',
  'community.rabbitmq': 'rabbitmq_*',
  'community.vmware': 'vmware_* vcenter_*',
  'community.zabbix': 'zabbix_*',
  'containers.podman': 'podman_*',
  'kubernetes.core': 'k8s k8s_*',
  'amazon.aws': 'aws_* cloudformation cloudformation_info ec2 ec2_* elb_* iam_* rds_* route53 route53_* s3_* sts_*',
  'azure.azcollection': 'azure_rm_*',
  'google.cloud': 'gcp_*',
  'openstack.cloud': 'os_*',
  'chocolatey.chocolatey': 'win_chocolatey win_chocolatey_*',
  'ansible.windows': 'win_*',
};

/** The collection that has the module of this short name. */
export function collectionOf(name: string): string | undefined {
  const fits = (word: string): boolean => (word.endsWith('*') ? name.startsWith(word.slice(0, -1)) : word === name);
  return Object.keys(MODULES_BY_COLLECTION).find((collection) =>
    MODULES_BY_COLLECTION[collection]!.split(' ').some(fits),
  );
}
