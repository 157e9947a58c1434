# Fails unless the cluster is healthy and as the inventory describes it. It changes nothing.
- name: Check the inventory
  ansible.builtin.import_playbook: groups.yml
  vars:
    cluster_needed_groups: ["{{ cluster_group | default('cluster') }}", control_plane]

- name: Check the cluster
  hosts: "{{ cluster_group | default('cluster') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Survey
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: survey }

    - name: Check Kubernetes
      ansible.builtin.import_role: { name: kube_cluster, tasks_from: check }

    - name: Check the packages
      ansible.builtin.import_role: { name: cluster_packages, tasks_from: verify }
