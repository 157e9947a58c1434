# Only the new kubeadm knows the new release's etcd, CoreDNS and pause images. Installing it changes nothing that runs.
- name: Install the new kubeadm
  ansible.builtin.include_role:
    name: kube_packages
  vars:
    kube_packages: [kubeadm]

- name: Pull images beforehand
  # kubeadm pulls what is missing by itself, so a run that continues can do without the API server here.
  when: kube_upgrade_pull_images | bool and kube_upgrade_plan.verified
  block:
    - name: Read the cluster's configuration
      delegate_to: "{{ kube_upgrade_first }}"
      ansible.builtin.command:
        argv: "{{ kube_upgrade_request_argv + ['get', 'configmap', 'kubeadm-config', '--namespace=kube-system', '--output=json'] }}"
      register: kube_upgrade_config
      changed_when: false
      check_mode: false

    - name: Pull the new images
      vars:
        kube_upgrade_now: "{{ (kube_upgrade_config.stdout | from_json).data.ClusterConfiguration | from_yaml }}"
        kube_upgrade_then:
          kubernetesVersion: "{{ kube_upgrade_version }}"
          imageRepository: "{{ kube_upgrade_image_repository | default(kube_upgrade_now.imageRepository) }}"
      ansible.builtin.command:
        cmd: kubeadm config images pull --config=/dev/stdin
        stdin: "{{ kube_upgrade_now | combine(kube_upgrade_then) | to_json }}"
