# Adds nodes or balancers, with the versions that the others run. Put them in the inventory, and name them:
#   runner play add-node.yml -i inventory.yml -e cluster_new_hosts=worker-3
- name: Find the new nodes
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check that there are some
      run_once: true
      ansible.builtin.assert:
        that:
          - cluster_new_hosts | default([]) | length > 0
          - query('inventory_hostnames', cluster_new_hosts) | intersect(ansible_play_hosts) | length > 0
        fail_msg: Set cluster_new_hosts to the new nodes, which must be in the group {{ cluster_group | default('cluster') }}.
        quiet: true

    - name: Check that none is misspelt
      run_once: true
      ansible.builtin.assert:
        that: query('inventory_hostnames', item) | intersect(ansible_play_hosts) | length > 0
        fail_msg: The cluster has no host or group {{ item }}.
        quiet: true
      loop: "{{ [cluster_new_hosts] | flatten | join(',') | split(',') | map('trim') | reject('match', '$|[!&]') | list }}"

- name: Install
  ansible.builtin.import_playbook: install.yml
