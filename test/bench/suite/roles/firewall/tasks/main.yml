- name: Look for other firewalls
  command: systemctl is-enabled {{ item }}
  loop: "{{ firewall_rivals }}"
  register: firewall_others
  changed_when: false
  failed_when: false

- name: Turn other firewalls off
  service: { name: "{{ item.item }}", state: stopped, enabled: false }
  loop: "{{ firewall_others.results }}"
  loop_control: { label: "{{ item.item }}" }
  when: item.rc == 0

- name: Require a rule for SSH
  fail: { msg: No rule lets SSH in }
  when: 22 not in firewall_rules | map(attribute='port')

- name: Create the folder
  file: { path: /etc/firewall, state: directory, mode: "0750" }

- name: Write the rules
  template: { src: rules.j2, dest: "/etc/firewall/rules.{{ item }}", mode: "0640" }
  loop: "{{ firewall_families | list }}"

- name: Allow forwarding
  ansible.posix.sysctl: { name: net.ipv4.ip_forward, value: "1", reload: false }
  when: firewall_forwarding

- name: Install the init script
  copy: { content: "#!/bin/sh\niptables-restore /etc/firewall/rules.v4\n", dest: /etc/init.d/firewall, mode: "0755" }
  when: ansible_service_mgr != 'systemd'

- name: Install the unit
  template: { src: firewall.service.j2, dest: /etc/systemd/system/firewall.service, mode: "0644" }
  when: ansible_service_mgr == 'systemd'
  register: firewall_unit

- name: Tell systemd of it
  systemd: { daemon_reload: true }
  when: firewall_unit is changed

- name: Limit the TCP wrappers
  blockinfile:
    path: /etc/hosts.allow
    create: true
    mode: "0644"
    block: "sshd: {{ firewall_rules | selectattr('port', 'eq', 22) | map(attribute='from') | flatten | reject('search', ':') | join(' ') }}"

- name: Enable the firewall
  service: { name: firewall, enabled: true, state: "{{ 'started' if firewall_load_now else omit }}" }
