monitoring_version: 1.4.2
monitoring_account: metrics
monitoring_home: /opt/agent-{{ monitoring_version }}
monitoring_listen: "{{ ansible_facts.default_ipv4.address | default('127.0.0.1') }}:9100"
monitoring_collectors: [cpu, memory, { filesystem: { ignore: ^/(dev|proc|sys) } }, { textfile: { folder: /var/lib/agent } }]
monitoring_labels: { team: platform, stage: production }
monitoring_tls: {}
monitoring_checks: { updates: "*/30", certificates: "7" }
