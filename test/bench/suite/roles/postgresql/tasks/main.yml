- name: Load the variables of this release
  include_vars: "{{ ansible_distribution }}-{{ ansible_distribution_major_version }}.yml"

- name: Choose the data folder
  set_fact: { postgresql_data: "{{ postgresql_system.data }}" }
  when: postgresql_data is not defined

- name: Choose the configuration folder
  set_fact: { postgresql_config: "{{ postgresql_system.config }}" }
  when: postgresql_config is not defined

- name: Choose the packages
  set_fact: { postgresql_packages: "{{ postgresql_system.packages }}" }
  when: postgresql_packages is not defined

- name: Install with dnf
  dnf: { name: "{{ postgresql_packages }}" }
  when: ansible_os_family == 'RedHat'

- name: Install with pacman
  community.general.pacman: { name: "{{ postgresql_packages }}" }
  when: ansible_os_family == 'Archlinux'

- name: Install with apt
  apt: { name: "{{ postgresql_packages }}", update_cache: true, cache_valid_time: 86400 }
  when: ansible_os_family == 'Debian'

- name: Generate the locales
  community.general.locale_gen: { name: "{{ item }}" }
  loop: "{{ postgresql_locales }}"

- name: Set up the cluster
  include_tasks: cluster.yml

- name: Follow the primary
  command: pg_basebackup -R -h {{ postgresql_primary }} -D {{ postgresql_data }}
  when: postgresql_primary | length > 0

- name: Apply the changes
  meta: flush_handlers

- name: Start PostgreSQL
  service: { name: postgresql, state: started, enabled: true }

- name: Create accounts and databases
  import_tasks: objects.yml
  become: true
  become_user: postgres
