# The arguments of a task for each module, in the order in which they run.
run:
  ping: {}
  setup: {}
  gather_facts: {}
  command: { cmd: "true" }
  shell: { cmd: "true" }
  raw: "true"
  script: { cmd: script.sh }
  add_host: { name: added, groups: others }
  group_by: { key: swept }
  assert: { that: numbers | length > 0 }
  debug: { msg: hello }
  fail: { msg: as it should }
  include_vars: { file: data.yml, name: included }
  pause: { seconds: 1 }
  async_status: { jid: "{{ job.ansible_job_id }}" }
  set_fact: { answer: 42 }
  set_stats: { data: { answer: 42 } }
  validate_argument_spec: { argument_spec: { numbers: { type: list, elements: int } } }
  file: { path: /srv/sweep/out, state: directory, owner: deploy, mode: "0755" }
  copy: { src: tree, dest: /srv/sweep }
  template: { src: page.j2, dest: /srv/sweep/page, mode: "0644" }
  assemble: { src: /srv/sweep/tree, dest: /srv/sweep/whole }
  lineinfile: { path: /srv/sweep/lines, regexp: ^port, line: port = 80, create: true }
  blockinfile: { path: /srv/sweep/lines, block: "{{ text }}" }
  replace: { path: /srv/sweep/lines, regexp: "^# none$", replace: "" }
  ini_file: { path: /srv/sweep/app.ini, section: main, option: port, value: "80" }
  stat: { path: /bin/bash }
  slurp: { src: /srv/sweep/whole }
  fetch: { src: /bin/bash, dest: fetched }
  find: { paths: /usr/share/doc, recurse: true, patterns: "*.gz" }
  tempfile: {}
  archive: { path: /usr/share/perl5, dest: /srv/sweep/perl.tar.gz }
  unarchive: { src: /srv/sweep/perl.tar.gz, dest: /srv/sweep/out, remote_src: true }
  synchronize: { src: tree, dest: /srv/sweep/synchronized }
  get_url: { url: "{{ server }}", dest: /srv/sweep/download }
  uri: { url: "{{ server }}", return_content: true }
  git: { repo: /srv/origin, dest: /srv/sweep/clone }
  wait_for: { port: 22 }
  wait_for_connection: {}
  apt: { name: hello }
  package: { name: zip }
  package_facts: {}
  dnf: { name: absent, state: absent, releasever: "9", use_backend: dnf4 }
  yum: { name: absent, state: absent, releasever: "9", use_backend: dnf4 }
  community.general.zypper: { name: absent, state: absent }
  community.general.pacman: { name: spare, state: absent }
  debconf: { name: tzdata, question: tzdata/Areas, vtype: select, value: Europe }
  dpkg_selections: { name: hello, selection: hold }
  apt_key: { file: /usr/share/keyrings/debian-archive-bookworm-stable.gpg, keyring: /etc/apt/trusted.gpg.d/sweep.gpg }
  apt_repository: { repo: "deb-src [trusted=yes] file:/srv/repo ./", filename: sweep, update_cache: false }
  deb822_repository: { name: sweep, uris: "file:/srv/repo", suites: ./, enabled: false }
  yum_repository: { name: sweep, description: Sweep, baseurl: "file:///srv/rpms", enabled: false, reposdir: /srv/sweep }
  rpm_key: { key: /etc/apt/trusted.gpg.d/debian-archive-bookworm-automatic.asc }
  pip: { name: pip, virtualenv: /srv/sweep/venv, virtualenv_command: python3 -m venv, extra_args: --no-index }
  service: { name: cron, state: started, enabled: true }
  systemd: { name: cron, state: restarted }
  systemd_service: { name: cron, state: started, daemon_reload: true }
  service_facts: {}
  group: { name: sweepers }
  user: { name: sweeper, groups: sweepers }
  authorized_key: { user: sweeper, key: "{{ public_key }}" }
  known_hosts: { name: peer.example.test, key: "peer.example.test {{ public_key }}", path: /srv/sweep/known_hosts }
  cron: { name: sweep, job: "true", special_time: yearly }
  getent: { database: passwd }
  hostname: { name: swept }
  locale_gen: { name: en_GB.UTF-8 }
  timezone: { name: Europe/Lisbon }
  alternatives: { name: sweep, link: /usr/local/bin/sweep, path: /bin/true }
  iptables: { chain: INPUT, protocol: tcp, destination_port: "8080", jump: ACCEPT }
  # Lab hosts share the machine's kernel, so these two only write files.
  mount: { path: /srv/sweep/mount, src: tmpfs, fstype: tmpfs, state: present, fstab: /srv/sweep/fstab }
  sysctl: { name: net.ipv4.ip_forward, value: "0", sysctl_file: /srv/sweep/sysctl.conf, reload: false }
  ansible.posix.acl: { path: /srv/sweep/tree, etype: user, entity: deploy, permissions: rX, recursive: true, state: present }
  community.general.capabilities: { path: /srv/sweep/whole, capability: cap_net_raw=ep }
  community.general.pam_limits: { domain: sweeper, limit_type: soft, limit_item: nofile, value: "4096" }
  community.general.sefcontext: { target: /srv/sweep(/.*)?, setype: httpd_sys_content_t, ignore_selinux_state: true, reload: false }
  community.general.apache2_module: { name: rewrite }
  community.general.git_config: { name: user.name, value: Sweeper, scope: global }
  community.general.npm: { path: /srv/app }
  community.general.htpasswd: { path: /srv/sweep/users, name: sweeper, password: correct-horse }
  community.crypto.openssh_keypair: { path: /srv/sweep/id_ed25519, type: ed25519 }
  # The search for an RSA key's primes takes a time that is left to chance.
  community.crypto.openssl_privatekey: { path: /srv/sweep/web.key, type: ECC, curve: secp256r1 }
  community.crypto.openssl_csr: { path: /srv/sweep/web.csr, privatekey_path: /srv/sweep/web.key, common_name: web.example.test }
  community.crypto.x509_certificate:
    { path: /srv/sweep/web.crt, provider: selfsigned, csr_path: /srv/sweep/web.csr, privatekey_path: /srv/sweep/web.key }
  community.mysql.mysql_db: { name: shop, login_unix_socket: &socket /run/mysqld/mysqld.sock }
  community.mysql.mysql_user: { name: shop, password: correct-horse, priv: "shop.*:ALL", login_unix_socket: *socket }
  community.mysql.mysql_query: { query: SELECT * FROM information_schema.collations, login_unix_socket: *socket }
  community.postgresql.postgresql_db: { name: shop, login_user: root }
  community.postgresql.postgresql_user: { name: shop, password: correct-horse, login_db: shop, login_user: root }
  community.postgresql.postgresql_ext: { name: pg_trgm, login_db: shop, login_user: root }
  community.postgresql.postgresql_privs: { type: database, roles: shop, privs: CREATE, login_db: shop, login_user: root }
  community.postgresql.postgresql_query: { query: "SELECT name, setting FROM pg_settings", login_db: shop, login_user: root }
  reboot: {}

# These would change the shared kernel, so they run in check mode.
check:
  community.general.ufw: { rule: allow, port: "8080", proto: tcp }
  ansible.posix.selinux: { state: enforcing, policy: default }
  ansible.posix.seboolean: { name: httpd_can_network_connect, state: true, ignore_selinux_state: true }
