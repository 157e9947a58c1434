- name: Restart the agent
  ansible.builtin.systemd: { name: agent, state: restarted, daemon_reload: true }
