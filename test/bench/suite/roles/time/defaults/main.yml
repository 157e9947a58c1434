time_zone: Etc/UTC
time_servers: [10.77.0.254]
time_provider: timesyncd
time_locales: [en_GB.UTF-8]
