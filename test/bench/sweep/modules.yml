# A task for each module, by the module's name, in the order in which they run.
ping: {}
setup: {}
gather_facts: {}
command: { cmd: "true" }
shell: { cmd: "true" }
raw: "true"
script: { cmd: script.sh }
async_status: { jid: "{{ job.ansible_job_id }}" }
add_host: { name: added, groups: others }
group_by: { key: swept }
assert: { that: numbers | length > 0 }
debug: { msg: hello }
fail: { msg: as it should }
include_vars: { file: data.yml, name: included }
pause: { seconds: 1 }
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
# Lab hosts share the machine's kernel, so these two leave it as it is, and modprobe, for which Ansible needs /proc/modules, has no case.
mount: { path: /srv/sweep/mount, src: tmpfs, fstype: tmpfs, state: present, fstab: /srv/sweep/fstab }
sysctl: { name: net.ipv4.ip_forward, value: "0", sysctl_file: /srv/sweep/sysctl.conf, reload: false }
reboot: {}
