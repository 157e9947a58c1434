- name: Upgrade the node if it is pending
  when: kube_node_name in kube_upgrade_plan.pending
  ansible.builtin.include_tasks: node.yml
