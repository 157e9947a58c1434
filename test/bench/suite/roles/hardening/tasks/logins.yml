- name: Set the defaults of logins
  ansible.builtin.lineinfile:
    path: /etc/login.defs
    regexp: ^{{ item.key }}\s
    line: "{{ item.key }} {{ item.value }}"
  loop: "{{ hardening_login_defs | dict2items }}"

- name: Set the rules for passwords
  ansible.builtin.template: { src: pwquality.conf.j2, dest: /etc/security/pwquality.conf, owner: root, group: root, mode: "0644" }

- name: Refuse empty passwords
  ansible.builtin.replace: { path: /etc/pam.d/common-auth, regexp: '\s+nullok\b', replace: "" }

- name: Refuse passwords that were used before
  community.general.pamd:
    name: common-password
    type: password
    control: "[success=1 default=ignore]"
    module_path: pam_unix.so
    module_arguments: remember={{ hardening_remembered_passwords }}
    state: args_present
  when: ansible_facts.os_family == 'Debian'

- name: Choose the authselect profile
  ansible.builtin.command: authselect select sssd with-faillock
  when: ansible_facts.os_family == 'RedHat'

- name: Forbid core dumps
  community.general.pam_limits: { dest: /etc/security/limits.conf, domain: "*", limit_type: hard, limit_item: core, value: "0" }

- name: End idle shells
  ansible.builtin.copy: { content: "readonly TMOUT=900\n", dest: /etc/profile.d/timeout.sh, mode: "0644" }

- name: Write the banners
  ansible.builtin.copy: { content: "Authorised use only.\n", dest: "{{ item }}", owner: root, group: root, mode: "0644" }
  loop: [/etc/issue, /etc/issue.net]

- name: Read the accounts
  ansible.builtin.getent: { database: passwd }

- name: Sort the accounts
  ansible.builtin.set_fact:
    hardening_system_accounts: "{{ hardening_system_accounts | default([]) + [item.key] }}"
  loop: "{{ ansible_facts.getent_passwd | dict2items }}"
  loop_control: { label: "{{ item.key }}" }
  when: 0 < item.value[1] | int < 10 and item.key != 'sync'

- name: Take the shell from system accounts
  ansible.builtin.user: { name: "{{ item }}", shell: "{{ hardening_nologin }}", create_home: false }
  loop: "{{ hardening_system_accounts }}"

- name: Find other accounts with root's number
  ansible.builtin.shell: "awk -F: '$3 == 0 && $1 != \"root\" { print $1 }' /etc/passwd"
  register: hardening_other_roots
  changed_when: false

- name: Lock them
  ansible.builtin.user: { name: "{{ item }}", password_lock: true }
  loop: "{{ hardening_other_roots.stdout_lines }}"
