# Reserves EC2 capacity for an OpenShift cluster, and writes the install-config.yaml that uses it.
- name: Reserve capacity for an OpenShift cluster
  hosts: localhost
  gather_facts: false
  vars:
    ACTION: provision
    agnosticd_aws_capacity_reservations:
      bastion:
        - instance_type: "{{ bastion_instance_type | default('t3.large') }}"
          instance_platform: "{{ bastion_instance_platform | default('Linux/UNIX') }}"
          instance_count: 1
      masters:
        - instance_type: "{{ master_instance_type }}"
          instance_platform: Linux/UNIX
          instance_count: "{{ master_instance_count }}"
      # The two groups may land in different zones, and the installer may put the odd worker in either.
      workers1: &half_of_the_workers
        - instance_type: "{{ worker_instance_type }}"
          instance_platform: Linux/UNIX
          instance_count: "{{ (worker_instance_count | int / 2) | round(0, 'ceil') | int }}"
      workers2: *half_of_the_workers
  pre_tasks:
    # Reservations cost money, so this is found out first.
    - name: Check that install-config.yaml can be filled in
      ansible.builtin.assert:
        that:
          - openshift_install_config_base_domain is defined
          - openshift_install_config_pull_secret is defined
        fail_msg: Set openshift_install_config_base_domain and openshift_install_config_pull_secret.
        quiet: true
  roles:
    - infra-aws-capacity-reservation
    - openshift_install_config
