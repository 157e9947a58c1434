# Gives every node its packages, container runtime and audit rules, and records the versions.
- name: Check the inventory
  ansible.builtin.import_playbook: groups.yml
  vars:
    cluster_needed_groups: ["{{ cluster_group | default('cluster') }}"]

- name: Prepare the nodes
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - cluster_node

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
