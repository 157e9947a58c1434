- name: Install the packages
  packages:
    config: "{{ cluster_packages }}"
    manage: "{{ cluster_packages_manage }}"
    kubernetes_version: "{{ kubernetes_version | default(omit) }}"
    recommended_versions: "{{ cluster_packages_recommended_versions }}"
    cluster_hosts: "{{ groups[cluster_group] }}"
    new_hosts: "{{ cluster_new_hosts }}"
    removed_hosts: "{{ cluster_removed_hosts }}"
    allow_downgrade: "{{ cluster_packages_allow_downgrade }}"
  register: cluster_packages_result

- name: Start the container runtime
  when:
    - group_names | intersect(['control_plane', 'worker']) | length > 0
    - cluster_new_hosts | length == 0 or inventory_hostname in query('inventory_hostnames', cluster_new_hosts)
    # Check mode has installed nothing, so the service may not be there.
    - not (ansible_check_mode and cluster_packages_result.installed | length > 0)
  ansible.builtin.service:
    name: "{{ cluster_packages_result.associations[cluster_runtime].service_name }}"
    state: started
    enabled: true
