- name: Create {{ account.name }}
  ansible.builtin.user:
    name: "{{ account.name }}"
    uid: "{{ account.uid }}"
    comment: "{{ account.comment | default(omit) }}"
    groups: "{{ account.groups | default([]) | join(',') }}"
    shell: "{{ account.shell | default(users_shell) }}"
    password: "{{ account.password | password_hash('sha512', account.name ~ 'salt', rounds=5000) if account.password is defined else '*' }}"

- name: Authorise the keys of {{ account.name }}
  ansible.posix.authorized_key: { user: "{{ account.name }}", key: "{{ item }}" }
  loop: "{{ account.public_keys | default([]) }}"

- name: Write the profile of {{ account.name }}
  ansible.builtin.blockinfile:
    path: /home/{{ account.name }}/.profile
    block: |
      {% for name, value in account.profile.items() %}
      export {{ name }}={{ value | quote }}
      {% endfor %}
  when: account.profile is defined

- name: Allow commands to {{ account.name }}
  ansible.builtin.template:
    src: sudoers.j2
    dest: /etc/sudoers.d/user-{{ account.name }}
    mode: "0440"
    validate: visudo -cf %s
  when: account.commands is defined

- name: Allow no commands to {{ account.name }}
  ansible.builtin.file: { path: "/etc/sudoers.d/user-{{ account.name }}", state: absent }
  when: account.commands is not defined
