# Prepares new nodes with the versions that the others run. Put them in the inventory, and name them:
#   runner play add-node.yml -i inventory.yml -e cluster_new_hosts=worker-3
- name: Prepare the new nodes
  hosts: "{{ cluster_new_hosts }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - cluster_node

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
