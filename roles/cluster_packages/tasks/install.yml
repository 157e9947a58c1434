- name: Check that no association of your own is left out
  ansible.builtin.assert:
    that: cluster_packages_own is subset(cluster_packages_manage)
    fail_msg: >-
      cluster_packages_manage lacks {{ cluster_packages_own | difference(cluster_packages_manage) | join(', ') }}.
      Add it there, with "groups: []" in the association if no node is to have it.
    quiet: true

- name: Install the packages
  packages:
    config: "{{ cluster_packages_section }}"
    manage: "{{ cluster_packages_manage }}"
    kubernetes_version: "{{ kubernetes_version | default(omit) }}"
    recommended_versions: "{{ cluster_packages_recommended_versions }}"
    cluster_hosts: "{{ groups[cluster_group] }}"
    new_hosts: "{{ cluster_new_hosts }}"
    removed_hosts: "{{ cluster_removed_hosts }}"
    allow_downgrade: "{{ cluster_packages_allow_downgrade }}"
  register: cluster_packages_result
