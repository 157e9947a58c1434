- name: Restart cron
  service: { name: cron, state: restarted }
