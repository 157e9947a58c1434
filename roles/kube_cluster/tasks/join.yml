- name: Make a token
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command: kubeadm token create --ttl=30m --print-join-command
  register: kube_join_command
  no_log: true

- name: Share the control plane's certificates
  when: "'control_plane' in group_names"
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command: kubeadm init phase upload-certs --upload-certs
  register: kube_certificates
  no_log: true

- name: Join with the token
  # Check mode has made no token.
  when: not ansible_check_mode
  vars:
    # kubeadm join ENDPOINT --token TOKEN --discovery-token-ca-cert-hash HASH
    kube_join_words: "{{ kube_join_command.stdout.split() }}"
  block:
    - name: Write kubeadm's configuration
      vars:
        kube_document:
          apiVersion: kubeadm.k8s.io/v1beta4
          kind: JoinConfiguration
          nodeRegistration: "{{ kube_registration }}"
          discovery:
            bootstrapToken:
              apiServerEndpoint: "{{ kube_join_words[2] }}"
              token: "{{ kube_join_words[4] }}"
              caCertHashes: ["{{ kube_join_words[6] }}"]
        kube_control_plane:
          controlPlane:
            localAPIEndpoint: { advertiseAddress: "{{ kube_node_address }}" }
            certificateKey: "{{ kube_certificates.stdout_lines | last }}"
      ansible.builtin.copy:
        dest: /run/kubeadm-join.yaml
        content: "{{ kube_document | combine(kube_control_plane if 'control_plane' in group_names else {}) | to_nice_yaml(indent=2) }}"
        mode: "0600"
      no_log: true

    - name: Join the cluster
      ansible.builtin.shell: >-
        touch {{ kube_unfinished }} && kubeadm join --config=/run/kubeadm-join.yaml && rm {{ kube_unfinished }}

  always:
    - name: Delete kubeadm's configuration
      ansible.builtin.file:
        path: /run/kubeadm-join.yaml
        state: absent

    - name: Revoke the token
      delegate_to: "{{ kube_first }}"
      ansible.builtin.command:
        # The part before the dot is the token's public name.
        argv: [kubeadm, token, delete, "{{ kube_join_words[4].split('.')[0] }}"]
