- name: Note each host's node name
  ansible.builtin.set_fact:
    kube_upgrade_node: "{{ kube_node_name }}"

- name: Plan for the whole cluster
  run_once: true
  vars:
    kube_upgrade_names: "{{ ansible_play_hosts | map('extract', hostvars, 'kube_upgrade_node') | list }}"
  block:
    - name: Check that no two hosts have the same node name
      ansible.builtin.assert:
        that: kube_upgrade_names | unique | length == kube_upgrade_names | length
        fail_msg: "kube_node_name must differ from host to host: {{ kube_upgrade_names | join(', ') }}"
        quiet: true

    - name: Find the pending nodes
      delegate_to: "{{ kube_upgrade_first }}"
      kube_upgrade_state:
        version: "{{ kube_upgrade_version }}"
        upgrade_nodes: "{{ kube_upgrade_nodes }}"
        force: "{{ kube_upgrade_force }}"
        on_query_failure: "{{ kube_upgrade_on_query_failure }}"
        all_nodes: "{{ kube_upgrade_names }}"
        path: "{{ kube_upgrade_state_file }}"
        kubectl: "{{ kube_upgrade_kubectl }}"
        kubeconfig: "{{ kube_upgrade_kubeconfig }}"
        request_timeout: "{{ kube_upgrade_request_timeout }}"
        query_timeout: "{{ kube_upgrade_query_timeout }}"
      register: kube_upgrade_plan

    # Leaving one out could upgrade a worker before the control plane.
    - name: Check that every pending node has a host
      ansible.builtin.assert:
        that: kube_upgrade_plan.pending | difference(kube_upgrade_names) | length == 0
        fail_msg: >-
          These nodes are pending but have no host in this play:
          {{ kube_upgrade_plan.pending | difference(kube_upgrade_names) | sort | join(', ') }}.
          Add them to the inventory, or set kube_node_name. To upgrade only some, use kube_upgrade_nodes and not --limit.
        quiet: true

- name: Pull the new images
  when: kube_upgrade_pull_images | bool and kube_upgrade_node in kube_upgrade_plan.pending
  ansible.builtin.command:
    argv:
      - kubeadm
      - config
      - images
      - pull
      - --kubernetes-version={{ kube_upgrade_version }}
      - --image-repository={{ kube_upgrade_image_repository }}
