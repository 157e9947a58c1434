- name: Check that haproxy's port is free
  ansible.builtin.assert:
    that: kube_balancer_port | int != 6443 or 'control_plane' not in group_names
    fail_msg: The API server has port 6443 on this host. Set kube_balancer_port to another, such as 8443.
    quiet: true

- name: Configure haproxy
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: /etc/haproxy/haproxy.cfg
    mode: "0644"
    validate: haproxy -c -f %s
  notify: Reload haproxy

- name: Let haproxy use the API's port under SELinux
  when: ansible_facts.selinux.status | default('disabled') == 'enabled'
  ansible.builtin.shell: getsebool haproxy_connect_any | grep -q 'on$' || { setsebool -P haproxy_connect_any on && echo set; }
  register: kube_balancer_selinux
  changed_when: kube_balancer_selinux.stdout == 'set'

- name: Start haproxy
  ansible.builtin.service:
    name: haproxy
    state: started
    enabled: true

# A handler that is left for the play's end is lost if a later task fails.
- name: Reload haproxy now
  ansible.builtin.meta: flush_handlers

- name: Share the address
  when: "'keepalived' in group_names"
  block:
    - name: Configure keepalived
      ansible.builtin.template:
        src: keepalived.conf.j2
        dest: /etc/keepalived/keepalived.conf
        mode: "0644"
      notify: Reload keepalived

    - name: Start keepalived
      ansible.builtin.service:
        name: keepalived
        state: started
        enabled: true
