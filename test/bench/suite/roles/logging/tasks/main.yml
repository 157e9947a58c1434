- name: Check the programs
  ansible.builtin.assert:
    that:
      - item.name is string
      - item.keep | int > 0
      - item.period | default('daily') in ['daily', 'weekly', 'monthly']
    quiet: true
  loop: "{{ logging_programs }}"

- name: Configure the journal
  community.general.ini_file:
    path: /etc/systemd/journald.conf
    section: Journal
    option: "{{ item.key }}"
    value: "{{ item.value }}"
    no_extra_spaces: true
    mode: "0644"
  loop: "{{ logging_journal | dict2items }}"
  notify: Restart journald

- name: Create the log folders
  ansible.builtin.file: { path: "/var/log/{{ item.name }}", state: directory, group: adm, mode: "0750" }
  loop: "{{ logging_programs }}"

- name: Leave the kernel's log to the journal
  ansible.builtin.replace: { path: /etc/rsyslog.conf, regexp: '^(module\(load="imklog")', replace: '#\1' }
  notify: Restart rsyslog

- name: Give each program its file
  ansible.builtin.template: { src: programs.conf.j2, dest: /etc/rsyslog.d/30-programs.conf, mode: "0644" }
  notify: Restart rsyslog

- name: Forward to the server
  ansible.builtin.copy: { content: "*.* @@{{ logging_server }}\n", dest: /etc/rsyslog.d/90-forward.conf, mode: "0644" }
  when: logging_server | length > 0
  notify: Restart rsyslog

- name: Forward nothing
  ansible.builtin.file: { path: /etc/rsyslog.d/90-forward.conf, state: absent }
  when: logging_server | length == 0
  notify: Restart rsyslog

- name: Rotate each program's file
  ansible.builtin.template: { src: logrotate.j2, dest: "/etc/logrotate.d/{{ item.name }}", mode: "0644" }
  loop: "{{ logging_programs }}"

- name: Stop rotating retired programs
  ansible.builtin.file: { path: "/etc/logrotate.d/{{ item }}", state: absent }
  loop: "{{ logging_retired }}"

- name: Rotate from cron where there is no systemd
  ansible.builtin.cron: { name: logrotate, special_time: daily, job: logrotate /etc/logrotate.conf }
  when: ansible_facts.service_mgr != 'systemd'

- name: Start the services
  ansible.builtin.systemd: { name: "{{ item }}", state: started, enabled: true }
  loop: [rsyslog, cron, logrotate.timer]
