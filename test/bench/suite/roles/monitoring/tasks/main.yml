- name: Check the host
  ansible.builtin.import_tasks: preflight.yml
  tags: [monitoring_install, monitoring_configure]

- name: Install the agent
  ansible.builtin.include_tasks: { file: install.yml, apply: { tags: [monitoring_install] } }
  tags: [monitoring_install]

- name: Configure the agent
  ansible.builtin.include_tasks: { file: configure.yml, apply: { tags: [monitoring_configure] } }
  tags: [monitoring_configure]

- name: Start the agent
  ansible.builtin.systemd: { name: agent, state: started, enabled: true }
  when: not ansible_check_mode
