- name: Write the unit
  ansible.builtin.template: { src: agent.service.j2, dest: /etc/systemd/system/agent.service, mode: "0644" }
  notify: Restart the agent

- name: Write the settings
  ansible.builtin.template: { src: agent.yml.j2, dest: /etc/agent/agent.yml, group: "{{ monitoring_account }}", mode: "0640" }
  notify: Restart the agent

- name: Install the checks
  ansible.builtin.copy: { src: "{{ item }}", dest: /etc/agent/checks/, mode: "0755" }
  loop: "{{ query('fileglob', 'checks/*') | sort }}"
  loop_control: { label: "{{ item | basename }}" }

- name: Schedule the checks
  ansible.builtin.cron:
    name: Check {{ item.key }}
    user: "{{ monitoring_account }}"
    minute: "{{ item.value }}"
    job: /etc/agent/checks/{{ item.key }} >/var/lib/agent/{{ item.key }}.prom
  loop: "{{ monitoring_checks | dict2items }}"

- name: Open the port under SELinux
  community.general.seport: { ports: "{{ monitoring_listen.split(':') | last }}", proto: tcp, setype: http_port_t }
  when: ansible_facts.selinux.status | default('disabled') == 'enabled'
