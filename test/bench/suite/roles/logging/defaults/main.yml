logging_programs: []
logging_retired: [legacy-shop]
logging_server: ""
logging_journal: { Storage: persistent, SystemMaxUse: 64M, ForwardToSyslog: "yes", Compress: "yes" }
logging_rotation: [missingok, notifempty, compress, delaycompress]
