# The packages are named and held as the Kubernetes project's own instructions have them.
- name: Install with apt
  when: kube_uses_apt
  block:
    - name: Install {{ kube_packages | join(' and ') }}
      ansible.builtin.apt:
        name: "{{ kube_package_entries }}"
        allow_change_held_packages: true

    - name: Hold {{ kube_packages | join(' and ') }}
      ansible.builtin.dpkg_selections:
        name: "{{ item }}"
        selection: hold
      loop: "{{ kube_packages }}"

- name: Install {{ kube_packages | join(' and ') }} with dnf
  when: not kube_uses_apt
  ansible.builtin.dnf:
    name: "{{ kube_package_entries }}"
    disable_excludes: all
