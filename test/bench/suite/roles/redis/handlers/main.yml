- name: Restart Redis
  service: name={{ redis_service }} state=restarted
