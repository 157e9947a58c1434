- name: Install the tools
  ansible.builtin.apt:
    name: [libpam-pwquality, unattended-upgrades]
    install_recommends: false
    update_cache: true
    cache_valid_time: 86400
  when: ansible_facts.os_family == 'Debian'

- name: Remove old network services
  ansible.builtin.apt: { name: "{{ hardening_unwanted_packages }}", state: absent, purge: true }
  when: ansible_facts.os_family == 'Debian'

- name: Remove old network services with dnf
  ansible.builtin.dnf: { name: "{{ hardening_unwanted_packages }}", state: absent }
  when: ansible_facts.os_family == 'RedHat'

- name: Require signed packages
  ansible.builtin.replace: { path: /etc/dnf/dnf.conf, regexp: ^gpgcheck=0, replace: gpgcheck=1 }
  when: ansible_facts.os_family == 'RedHat'

- name: List the packages
  ansible.builtin.package_facts: { manager: auto }

- name: Undo prelinking
  ansible.builtin.command: prelink -ua
  when: "'prelink' in ansible_facts.packages"

- name: Stop unwanted services
  ansible.builtin.systemd: { name: "{{ item }}", state: stopped, masked: true }
  loop: "{{ hardening_unwanted_services }}"
  when: item in ansible_facts.packages

- name: Turn on security updates
  ansible.builtin.copy:
    dest: /etc/apt/apt.conf.d/21security-updates
    mode: "0644"
    content: |
      APT::Periodic::Update-Package-Lists "1";
      APT::Periodic::Unattended-Upgrade "1";
  when: "'unattended-upgrades' in ansible_facts.packages"

- name: Ignore Ctrl-Alt-Delete
  ansible.builtin.systemd: { name: ctrl-alt-del.target, masked: true }
  when: ansible_facts.service_mgr == 'systemd'
