- name: Verify the upgrade
  # Check mode has upgraded nothing.
  when: not ansible_check_mode
  run_once: true
  delegate_to: "{{ kube_upgrade_first }}"
  block:
    - name: List the nodes as they are now
      kube_upgrade_state:
        version: "{{ kube_upgrade_version }}"
        force: true
        path: "{{ kube_upgrade_state_file }}"
        kubectl: "{{ kube_upgrade_kubectl }}"
        kubeconfig: "{{ kube_upgrade_kubeconfig }}"
        request_timeout: "{{ kube_upgrade_request_timeout }}"
        query_timeout: "{{ kube_upgrade_query_timeout }}"
      register: kube_upgrade_end
      check_mode: true
      changed_when: false

    - name: Check every node's version
      vars:
        kube_upgrade_left: >-
          {{ kube_upgrade_end.pending | intersect(kube_upgrade_plan.pending) if kube_upgrade_nodes else kube_upgrade_end.pending }}
      ansible.builtin.assert:
        that: kube_upgrade_left | length == 0
        fail_msg: "These nodes are not Ready at {{ kube_upgrade_version }}: {{ kube_upgrade_left | join(', ') }}."
        quiet: true

    # While some nodes are still to do, a balancer may lead to an old API server.
    - name: Ask the API server for its version
      when: kube_upgrade_end.pending | length == 0
      ansible.builtin.command:
        argv: "{{ kube_upgrade_request_argv + ['get', '--raw=/version'] }}"
      register: kube_upgrade_server
      changed_when: false

    - name: Check the API server's version
      when: kube_upgrade_end.pending | length == 0
      ansible.builtin.assert:
        that: (kube_upgrade_server.stdout | from_json).gitVersion is match(kube_upgrade_at_target)
        fail_msg: >-
          The API server is still at {{ (kube_upgrade_server.stdout | from_json).gitVersion }}.
          Name the control-plane nodes in kube_upgrade_nodes to upgrade them again.
        quiet: true

    - name: Delete the state file
      kube_upgrade_state:
        state: absent
        version: "{{ kube_upgrade_version }}"
        path: "{{ kube_upgrade_state_file }}"

- name: Remove the old version's repository
  when: kube_upgrade_node in kube_upgrade_plan.pending
  ansible.builtin.include_role:
    name: kube_packages
    tasks_from: prune
