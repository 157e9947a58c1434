- name: Load the variables of this system
  ansible.builtin.include_vars: "{{ lookup('first_found', candidates) }}"
  vars:
    candidates:
      files: ["{{ ansible_facts.distribution }}.yml", "{{ ansible_facts.os_family }}.yml"]
      paths: [vars]

- name: Look for an earlier installation
  ansible.builtin.stat: { path: /usr/sbin/mariadbd, get_checksum: false }
  register: mariadb_program

- name: Refresh the package lists
  ansible.builtin.apt: { update_cache: true }
  when: ansible_facts.os_family == 'Debian' and not mariadb_program.stat.exists

- name: Enable the module stream
  ansible.builtin.command: dnf -y module enable mariadb
  when: ansible_facts.os_family == 'RedHat'

- name: Install MariaDB
  ansible.builtin.package: { name: "{{ mariadb_packages }}" }

- name: Ask for its version
  ansible.builtin.command: mariadb --version
  register: mariadb_version
  changed_when: false

- name: Create the log folder
  ansible.builtin.file: { path: "{{ mariadb_slow_log | dirname }}", state: directory, owner: mysql, group: adm, mode: "2750" }

- name: Create the slow query log
  ansible.builtin.copy: { content: "", dest: "{{ mariadb_slow_log }}", force: false, owner: mysql, mode: "0640" }
  when: mariadb_slow_log | length > 0

- name: Write the server's options
  ansible.builtin.template: { src: server.cnf.j2, dest: "{{ mariadb_include_folder }}/90-server.cnf", mode: "0644" }
  notify: Restart MariaDB

- name: Start MariaDB
  ansible.builtin.service: { name: mariadb, state: started, enabled: true }

- name: Write root's client options
  ansible.builtin.copy: { content: "[client]\nsocket={{ mariadb_socket }}\n", dest: /root/.my.cnf, mode: "0600" }

- name: Find anonymous accounts
  ansible.builtin.command: mariadb -NBe "SELECT Host FROM mysql.user WHERE User = ''"
  register: mariadb_anonymous
  changed_when: false

- name: Remove anonymous accounts
  community.mysql.mysql_user: { name: "", host: "{{ item }}", state: absent }
  loop: "{{ mariadb_anonymous.stdout_lines }}"

- name: Create the databases
  community.mysql.mysql_db:
    name: "{{ item.name }}"
    encoding: utf8mb4
    collation: "{{ item.collation | default('utf8mb4_general_ci') }}"
    login_unix_socket: "{{ mariadb_socket }}"
  loop: "{{ mariadb_databases }}"

- name: Create the accounts
  community.mysql.mysql_user:
    name: "{{ item.name }}"
    password: "{{ item.password }}"
    priv: "{{ item.grants }}"
    column_case_sensitive: true
    login_unix_socket: "{{ mariadb_socket }}"
  loop: "{{ mariadb_accounts }}"
  no_log: true

- name: Set up replication
  when: mariadb_replication_role == 'replica'
  block:
    - name: Ask how replication stands
      community.mysql.mysql_replication: { mode: getreplica }
      register: mariadb_replica

    - name: Start replicating
      community.mysql.mysql_replication: { mode: startreplica }
      when: not mariadb_replica.Is_Replica

- name: Schedule the backup
  ansible.builtin.cron:
    name: Dump the databases
    cron_file: mariadb-backup
    user: root
    hour: "{{ mariadb_backup_hour }}"
    minute: "{{ 60 | random(seed=ansible_facts.hostname) }}"
    job: mariadb-dump --all-databases >/var/backups/mariadb.sql
