time_packages: { timesyncd: systemd-timesyncd, chrony: chrony }
