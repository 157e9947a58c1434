- name: Reserve or release capacity
  when:
    - agnosticd_aws_capacity_reservations is defined
    - agnosticd_aws_capacity_reservation_enable | bool
  block:
    - name: Check that there is something to reserve, and somewhere
      ansible.builtin.assert:
        that:
          - agnosticd_aws_capacity_reservations | default({}, true) | length > 0
          - agnosticd_aws_capacity_reservation_regions | default([], true) | length > 0
        fail_msg: >-
          Neither agnosticd_aws_capacity_reservations nor agnosticd_aws_capacity_reservation_regions
          (by default aws_region) can be empty.
        quiet: true

    - name: Reserve
      when: ACTION == 'provision' and not stack_deployed | default(false) | bool
      ansible.builtin.import_tasks: provision.yml

    - name: Release
      when: ACTION == 'destroy'
      ansible.builtin.import_tasks: destroy.yml
