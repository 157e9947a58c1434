- name: Create the data folder
  file: { path: "{{ postgresql_data }}", state: directory, owner: postgres, group: postgres, mode: "0700" }

- name: Look for a cluster
  stat: { path: "{{ postgresql_data }}/PG_VERSION" }
  register: postgresql_marker

- name: Initialise the cluster
  command: pg_createcluster {{ postgresql_system.version }} main
  when: not postgresql_marker.stat.exists

- name: Apply the settings
  lineinfile:
    path: "{{ postgresql_config }}/postgresql.conf"
    regexp: "^#?{{ item.key }} ="
    line: "{{ item.key }} = '{{ item.value }}'"
  loop: "{{ postgresql_settings | dict2items }}"
  notify: Restart PostgreSQL

- name: Write pg_hba.conf
  template: { src: pg_hba.conf.j2, dest: "{{ postgresql_config }}/pg_hba.conf", owner: postgres, group: postgres, mode: "0640" }
  notify: Restart PostgreSQL
