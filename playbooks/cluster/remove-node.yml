# Takes nodes or balancers out of the cluster, and erases their Kubernetes state. Afterwards, delete them from the inventory.
#   runner play remove-node.yml -i inventory.yml -e cluster_removed_hosts=worker-3
- name: Check the inventory
  ansible.builtin.import_playbook: groups.yml
  vars:
    cluster_needed_groups: ["{{ cluster_group | default('cluster') }}", control_plane]

- name: Check what is to be removed
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Find the hosts
      ansible.builtin.set_fact:
        cluster_leaving: "{{ [cluster_removed_hosts | default([])] | flatten | join(',') | split(',') | map('trim') | select | list }}"

    - name: Check that there are some, and that the control plane stays
      ansible.builtin.assert:
        that:
          - cluster_leaving | length > 0
          - groups.control_plane | difference(cluster_leaving) | length > 0
        fail_msg: Set cluster_removed_hosts to the hosts that leave. One control-plane node must stay.
        quiet: true

    # A pattern or a group's name could erase far more than was meant.
    - name: Check that each is a host's own name, and that the whole cluster takes part
      ansible.builtin.assert:
        that:
          - cluster_leaving is subset(ansible_play_hosts_all)
          - groups[cluster_group | default('cluster')] is subset(ansible_play_hosts_all)
        fail_msg: cluster_removed_hosts takes only the names of the cluster's hosts, with commas between them. Leave out --limit.
        quiet: true

    - name: See whether the host is dead
      when: inventory_hostname in cluster_leaving and kube_remove_unreachable | default(false) | bool
      ansible.builtin.ping:
      ignore_unreachable: true
      register: kube_probe

    - name: Survey
      when: not kube_probe.unreachable | default(false)
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: survey }

    - name: Check the API's address
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: endpoint }

    - name: Update the balancers that stay
      when: "'balancer' in group_names and inventory_hostname not in cluster_leaving"
      ansible.builtin.import_role: { name: kube_balancer }

- name: Remove the hosts
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Stop balancing
      when: inventory_hostname in cluster_leaving and kube_member is defined
      ansible.builtin.service:
        name: "{{ item }}"
        state: stopped
        enabled: false
      loop: "{{ (['keepalived'] if 'keepalived' in group_names else []) + (['haproxy'] if 'balancer' in group_names else []) }}"

    - name: Remove the node
      when: inventory_hostname in cluster_leaving and group_names | intersect(['control_plane', 'worker']) | length > 0
      ansible.builtin.include_role: { name: kube_cluster, tasks_from: remove }

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
