- name: Try the installation
  check_mode: true
  ansible.builtin.import_tasks: install.yml

- name: Check that no package is missing
  # Check mode has refreshed no indexes.
  when: not ansible_check_mode
  ansible.builtin.assert:
    that: cluster_packages_result.unavailable | default([]) | length == 0
    fail_msg: "The repositories do not offer all of {{ cluster_packages_result.unavailable | default([]) | join(', ') }}."
    quiet: true
