- name: Verify the packages
  packages:
    state: verified
    config: "{{ cluster_packages_section }}"
    manage: "{{ cluster_packages_manage }}"
    kubernetes_version: "{{ kubernetes_version | default(omit) }}"
    recommended_versions: "{{ cluster_packages_recommended_versions }}"
    cluster_hosts: "{{ groups[cluster_group] }}"
