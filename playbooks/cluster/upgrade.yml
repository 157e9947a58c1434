# Upgrades Kubernetes to kubernetes_version, a node at a time. After a failure, run it again.
- name: Check the inventory
  ansible.builtin.import_playbook: groups.yml
  vars:
    cluster_needed_groups: [control_plane]

- name: Plan the upgrade
  hosts: control_plane:worker
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: kube_upgrade
        tasks_from: plan

- name: Upgrade the control plane, and then the workers
  hosts: control_plane:worker
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  roles:
    - kube_upgrade

- name: Finish the upgrade
  hosts: control_plane:worker
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: kube_upgrade
        tasks_from: finish

- name: Finalize
  ansible.builtin.import_playbook: finalize.yml
