- name: Write cluster_finalized.yaml
  packages:
    state: finalized
    config: "{{ {'associations': cluster_packages_kubernetes} | combine(cluster_packages_section, recursive=true) }}"
    kubernetes_version: "{{ kubernetes_version | default(omit) }}"
    recommended_versions: "{{ cluster_packages_recommended_versions }}"
    cluster_hosts: "{{ groups[cluster_group] }}"
    removed_hosts: "{{ cluster_removed_hosts }}"
    dest: "{{ cluster_finalized_dest }}"
