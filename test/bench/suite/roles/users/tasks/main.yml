- name: Check the lists
  ansible.builtin.assert:
    that:
      - users_groups is iterable
      - users_accounts | map(attribute='name') | unique | length == users_accounts | length
    quiet: true
  run_once: true
  delegate_to: localhost

- name: Check each account
  ansible.builtin.assert:
    that:
      - item.name is match('^[a-z][a-z0-9_-]*$')
      - item.uid is number
    quiet: true
  loop: "{{ users_accounts }}"
  loop_control: { label: "{{ item.name }}" }

- name: Install sudo
  ansible.builtin.package: { name: sudo }

- name: Manage the groups
  ansible.builtin.group:
    name: "{{ item.name }}"
    gid: "{{ item.gid | default(omit) }}"
    state: "{{ item.state | default('present') }}"
  loop: "{{ users_groups }}"

- name: Let groups use sudo
  ansible.builtin.copy:
    content: "%{{ item.name }} ALL=(ALL) ALL\n"
    dest: /etc/sudoers.d/group-{{ item.name }}
    mode: "0440"
    validate: visudo -cf %s
  loop: "{{ users_groups }}"
  when: item.sudo | default(false)

- name: Manage each account
  ansible.builtin.include_tasks: account.yml
  loop: "{{ users_accounts }}"
  loop_control: { loop_var: account, label: "{{ account.name }}" }

- name: Remove those who have left
  ansible.builtin.user: { name: "{{ item }}", state: absent, remove: true }
  loop: "{{ users_departed }}"
