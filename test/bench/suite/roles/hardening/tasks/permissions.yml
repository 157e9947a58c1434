- name: Protect the shadow files
  ansible.builtin.file: { path: "{{ item }}", owner: root, group: "{{ hardening_shadow.group }}", mode: "{{ hardening_shadow.mode }}" }
  loop: [/etc/shadow, /etc/gshadow]

- name: Protect the account files
  ansible.builtin.file: { path: "{{ item }}", owner: root, group: root, mode: "0644" }
  loop: [/etc/passwd, /etc/group]

- name: Find cron's folders
  ansible.builtin.find: { paths: /etc, patterns: "cron.*", file_type: directory }
  register: hardening_cron

- name: Close cron's folders
  ansible.builtin.file: { path: "{{ item }}", mode: og-rwx }
  loop: "{{ hardening_cron.files | map(attribute='path') | sort }}"

- name: Find programs that anyone can change
  ansible.builtin.command: find {{ item }} -type f -perm /o+w
  loop: [/usr/local/bin, /usr/sbin, /usr/bin]
  register: hardening_writable
  changed_when: false

- name: Close those programs
  ansible.builtin.file: { path: "{{ item }}", mode: o-w }
  loop: "{{ hardening_writable.results | map(attribute='stdout_lines') | flatten }}"

- name: Look for setuid programs
  ansible.builtin.stat: { path: "{{ item }}" }
  loop: "{{ hardening_setuid_unwanted }}"
  register: hardening_setuid

- name: Take setuid from them
  ansible.builtin.file: { path: "{{ item.item }}", mode: a-s }
  loop: "{{ hardening_setuid.results }}"
  loop_control: { label: "{{ item.item }}" }
  when: item.stat.exists

- name: Remove files of trusted hosts
  ansible.builtin.file: { path: "{{ item }}", state: absent }
  loop: [/etc/hosts.equiv, /root/.rhosts, /root/.netrc]
