haproxy_backports: false
haproxy_services: {}
haproxy_timeouts: { connect: 5s, client: 50s, server: 50s }
haproxy_error_pages: { 502: Bad Gateway, 503: Service Unavailable, 504: Gateway Timeout }
haproxy_blocked_networks: [10.200.0.0/16, 10.201.0.0/16]
haproxy_open_files: 1024
haproxy_bind_anywhere: false
haproxy_certificates: []
