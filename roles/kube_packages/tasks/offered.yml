- name: Refresh apt's lists
  when: kube_uses_apt
  ansible.builtin.apt:
    update_cache: true
  changed_when: false

- name: Try the installation with apt
  when: kube_uses_apt
  ansible.builtin.apt:
    name: "{{ kube_package_entries }}"
    allow_change_held_packages: true
  check_mode: true
  changed_when: false

- name: Try the installation with dnf
  when: not kube_uses_apt
  ansible.builtin.dnf:
    name: "{{ kube_package_entries }}"
    update_cache: true
    disable_excludes: all
  check_mode: true
  changed_when: false
