# An example that needs no root, SSH or network. It changes only the folder playbooks/scratch, or -e scratch=FOLDER.
- name: Web servers
  hosts: web
  roles:
    - role: static_site
      vars:
        static_site_root: "{{ root }}"
        static_site_port: "{{ http_port }}"
        static_site_pages:
          index: Welcome
          about: About us

- name: Load balancer
  hosts: balancer
  gather_facts: false
  tasks:
    - name: Create the folder
      file:
        path: "{{ root }}"
        state: directory

    - name: List the web servers
      blockinfile:
        path: "{{ root }}/backends.cfg"
        create: true
        block: |
          {% for host in groups.web %}
          server {{ host }} 127.0.0.1:{{ hostvars[host].http_port }} check
          {% endfor %}

    # This module is modules/json_setting.ts, beside the playbook.
    - name: Tune the balancer
      json_setting:
        path: "{{ root }}/settings.json"
        key: "{{ item.key }}"
        value: "{{ item.value }}"
      loop: "{{ {'algorithm': 'roundrobin', 'backends': groups.web | length} | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
