- name: Write install-config.yaml
  # The role that reserves leaves no zones when it is switched off, or the stack is deployed.
  when: agnosticd_aws_capacity_reservation_results is not skipped
  ansible.builtin.template:
    src: install-config.yaml.j2
    dest: "{{ openshift_install_config_dest }}"
    mode: "0600"
  # It holds the pull secret.
  diff: false
