- name: Install
  ansible.builtin.import_tasks: install.yml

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
