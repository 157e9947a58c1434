- name: Set up the network
  when: kube_network_tasks is defined
  block:
    - name: Install the network plugin
      ansible.builtin.include_tasks: "{{ [playbook_dir, kube_network_tasks] | path_join }}"

    - name: Wait until the node is Ready
      delegate_to: "{{ kube_first }}"
      ansible.builtin.command:
        argv: "{{ kube_kubectl + ['wait', 'node', kube_node_name, '--for=condition=Ready', '--timeout=' ~ kube_wait_timeout ~ 's'] }}"
      changed_when: false
