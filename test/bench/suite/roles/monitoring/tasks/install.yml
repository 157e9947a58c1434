- name: Create the group
  ansible.builtin.group: { name: "{{ monitoring_account }}", system: true }

- name: Create the account
  ansible.builtin.user:
    name: "{{ monitoring_account }}"
    group: "{{ monitoring_account }}"
    system: true
    shell: /usr/sbin/nologin
    home: /var/lib/agent
    create_home: false

- name: Create the folders
  ansible.builtin.file: { path: "{{ item.path }}", state: directory, owner: "{{ item.owner | default('root') }}", mode: "0755" }
  loop:
    - path: "{{ monitoring_home }}"
    - path: /etc/agent/checks
    - { path: /var/lib/agent, owner: "{{ monitoring_account }}" }

- name: Unpack the release
  ansible.builtin.unarchive: { src: agent.tar.gz, dest: "{{ monitoring_home }}" }
  notify: Restart the agent

- name: Link the program
  ansible.builtin.file: { src: "{{ monitoring_home }}/bin/agent", dest: /usr/local/bin/agent, state: link }

- name: Check its version
  ansible.builtin.command: /usr/local/bin/agent --version
  register: monitoring_installed
  changed_when: false
  failed_when: monitoring_version not in monitoring_installed.stdout
