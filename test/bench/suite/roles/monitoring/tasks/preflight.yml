- name: Require systemd
  ansible.builtin.assert: { that: ansible_facts.service_mgr == 'systemd', quiet: true }

- name: Require a port
  ansible.builtin.assert: { that: "monitoring_listen is search(':[0-9]+$')", quiet: true }

- name: Check the certificate
  when: monitoring_tls | length > 0
  block:
    - name: Look for the certificate
      ansible.builtin.stat: { path: "{{ monitoring_tls.certificate }}" }
      register: monitoring_certificate

    - name: Require the certificate
      ansible.builtin.assert: { that: monitoring_certificate.stat.exists }

- name: List the services
  ansible.builtin.service_facts:

- name: Stop the former agent
  ansible.builtin.service: { name: collectd, state: stopped, enabled: false }
  when: "'collectd.service' in ansible_facts.services"
