- hosts: all
  become: true
  vars:
    haproxy_services:
      shop: { port: 8001, servers: ["127.0.0.1:9001", "127.0.0.1:9002"], check: /health }
      api: { port: 8002, servers: ["127.0.0.1:9003", "127.0.0.1:9004", "127.0.0.1:9005"], balance: leastconn }
      queue: { port: 8003, servers: ["127.0.0.1:9006"], mode: tcp }
  roles: [haproxy]
