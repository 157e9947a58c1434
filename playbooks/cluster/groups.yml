# The other playbooks start with this, since a play whose group is missing does nothing and succeeds.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that the groups have hosts
      vars:
        cluster_empty_groups: "{{ cluster_needed_groups | difference(groups | dict2items | selectattr('value') | map(attribute='key')) }}"
      ansible.builtin.assert:
        that: cluster_empty_groups | length == 0
        fail_msg: The inventory has no hosts in {{ cluster_empty_groups | sort | join(' or ') }}. Give it with -i.
        quiet: true
