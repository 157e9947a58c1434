# Writes cluster_finalized.yaml, from which the same versions can be installed again. No node is changed.
- name: Record the cluster's packages
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  tasks:
    - name: Finalize
      ansible.builtin.import_role:
        name: cluster_packages
        tasks_from: finalize
