# The packages are named and held as the Kubernetes project's own instructions have them.
- name: Install with apt
  when: ansible_facts.pkg_mgr == 'apt'
  block:
    - name: Install {{ kube_upgrade_tools | join(' and ') }}
      ansible.builtin.apt:
        name: "{{ kube_upgrade_tools | product(['=' ~ kube_upgrade_version[1:] ~ '-*']) | map('join') | list }}"
        update_cache: true
        allow_change_held_packages: true

    - name: Hold {{ kube_upgrade_tools | join(' and ') }}
      ansible.builtin.command:
        argv: "{{ ['apt-mark', 'hold'] + kube_upgrade_tools }}"

- name: Install {{ kube_upgrade_tools | join(' and ') }} with dnf
  when: ansible_facts.pkg_mgr != 'apt'
  ansible.builtin.dnf:
    name: "{{ kube_upgrade_tools | product(['-' ~ kube_upgrade_version[1:]]) | map('join') | list }}"
    update_cache: true
    disable_excludes: all
