# Cancels what reserve.yml reserved. Instances that use the reservations keep running.
- name: Release the capacity
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Release
      ansible.builtin.import_role:
        name: infra-aws-capacity-reservation
        tasks_from: destroy
