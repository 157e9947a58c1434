- name: Restart HAProxy
  systemd: { name: haproxy, state: restarted, daemon_reload: true }
