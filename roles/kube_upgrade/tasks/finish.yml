- name: Delete the state file
  # Check mode has struck no node off.
  when: not ansible_check_mode
  run_once: true
  delegate_to: "{{ kube_upgrade_first }}"
  kube_upgrade_state:
    state: absent
    version: "{{ kube_upgrade_version }}"
    path: "{{ kube_upgrade_state_file }}"
