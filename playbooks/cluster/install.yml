# Builds a cluster from bare hosts. On one that exists, it joins the nodes that are not yet members.
- name: Check the inventory
  ansible.builtin.import_playbook: groups.yml
  vars:
    cluster_needed_groups: ["{{ cluster_group | default('cluster') }}", control_plane]

- name: Prepare the nodes
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Note what this host is to get
      ansible.builtin.set_fact:
        kube_is_node: "{{ group_names | intersect(['control_plane', 'worker']) | length > 0 }}"
        kube_is_meant: "{{ not cluster_new_hosts | default([]) or inventory_hostname in query('inventory_hostnames', cluster_new_hosts) }}"

    - name: Survey
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: survey }

    - name: Check
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: admit }

    - name: Add the repositories
      when: kube_is_meant and kube_is_node and not kube_member.has_joined
      block:
        - name: Add them
          ansible.builtin.import_role: { name: kube_packages, tasks_from: repository }

        - name: Check the version
          ansible.builtin.import_role: { name: kube_packages, tasks_from: offered }

    - name: Install packages and audit rules
      when: kube_is_meant
      ansible.builtin.import_role: { name: cluster_node }

    - name: Configure the kernel and the runtime
      when: kube_is_meant and kube_is_node
      ansible.builtin.import_role: { name: kube_node }

    - name: Install Kubernetes
      when: kube_is_meant and kube_is_node and not kube_member.has_joined
      ansible.builtin.import_role: { name: kube_packages }

    # The balancers that are already there must learn of a new control-plane node, and of each other.
    - name: Configure the balancers
      when: "'balancer' in group_names"
      ansible.builtin.import_role: { name: kube_balancer }

- name: Found or join the control plane
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  roles:
    - role: kube_cluster
      when: kube_is_meant

- name: Join the workers
  hosts: worker:!control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: kube_cluster
      when: kube_is_meant

- name: Set up the network
  hosts: control_plane:worker
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Network
      when: kube_is_meant
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: network }

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
