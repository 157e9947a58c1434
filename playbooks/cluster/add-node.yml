# Prepares new nodes with the versions that the others run. Put them in the inventory, and name them:
#   runner play add-node.yml -i inventory.yml -e cluster_new_hosts=worker-3
- name: Prepare the new nodes
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - name: Find the new nodes
      run_once: true
      ansible.builtin.set_fact:
        cluster_joining: "{{ query('inventory_hostnames', cluster_new_hosts) if cluster_new_hosts else [] }}"

    - name: Check that there are some
      run_once: true
      ansible.builtin.assert:
        that: cluster_joining | intersect(ansible_play_hosts) | length > 0
        fail_msg: Set cluster_new_hosts to the new nodes, which must be in the group {{ cluster_group }}.
        quiet: true
  roles:
    - role: cluster_node
      when: inventory_hostname in cluster_joining

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
