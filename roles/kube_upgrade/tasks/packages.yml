- name: Look for a repository that install.yml has added
  ansible.builtin.find:
    paths: "{{ '/etc/apt/sources.list.d' if ansible_facts.pkg_mgr == 'apt' else '/etc/yum.repos.d' }}"
    patterns: runner-kubernetes-v*
  register: kube_upgrade_sources

- name: Add that of the new version
  when: kube_upgrade_sources.matched > 0
  ansible.builtin.include_role:
    name: kube_packages
    tasks_from: repository

- name: Check that the new version is on offer
  # Check mode has added no repository.
  when: not (ansible_check_mode and kube_upgrade_sources.matched > 0)
  ansible.builtin.include_role:
    name: kube_packages
    tasks_from: offered

- name: Check that the other packages are on offer
  ansible.builtin.include_role:
    name: cluster_packages
    tasks_from: offered
