- name: Refresh the package lists
  ansible.builtin.apt: { update_cache: true, cache_valid_time: 86400 }
  changed_when: false
  when: ansible_facts.pkg_mgr == 'apt'

- name: Add EPEL
  ansible.builtin.dnf: { name: epel-release }
  when: ansible_facts.pkg_mgr == 'dnf'

- name: Install the packages
  ansible.builtin.package: { name: "{{ item }}" }
  loop: "{{ base_packages }}"
