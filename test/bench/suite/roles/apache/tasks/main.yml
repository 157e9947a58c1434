- name: Load the variables of this system
  ansible.builtin.include_vars: "{{ item }}"
  with_first_found:
    - "{{ ansible_distribution }}-{{ ansible_distribution_major_version }}.yml"
    - "{{ ansible_os_family }}.yml"
    - default.yml

- name: Choose the packages
  ansible.builtin.set_fact:
    apache_packages: "{{ apache_default_packages | list }}"
  when: apache_packages is not defined

- name: Refresh the package lists
  ansible.builtin.apt: update_cache=yes cache_valid_time=86400
  changed_when: false
  when: ansible_os_family == 'Debian'

- name: Enable the module stream
  ansible.builtin.command: dnf -y module enable httpd
  when: ansible_os_family == 'RedHat'

- name: Install Apache
  ansible.builtin.package:
    name: "{{ apache_packages }}"
    state: present

- name: Ask for its version
  ansible.builtin.command: "/usr/sbin/{{ apache_service }} -v"
  register: apache_banner
  changed_when: false
  check_mode: false

- name: Note the version
  ansible.builtin.set_fact:
    apache_version: "{{ apache_banner.stdout | regex_search('[0-9]+[.][0-9]+[.][0-9]+') }}"

- name: Refuse an old version
  ansible.builtin.fail:
    msg: Apache {{ apache_version }} is too old
  when: apache_version is version('2.4', '<')

- name: Configure Apache
  ansible.builtin.include_tasks: "configure-{{ ansible_os_family }}.yml"

- name: Start Apache
  ansible.builtin.service:
    name: "{{ apache_service }}"
    state: started
    enabled: true
