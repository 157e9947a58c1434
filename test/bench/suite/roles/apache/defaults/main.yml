apache_port: 8080
apache_modules: [rewrite, headers, expires, remoteip]
apache_unwanted_modules: [status]
apache_sites: []
apache_tls_sites: []
apache_security: { ServerTokens: Prod, ServerSignature: "Off", TraceEnable: "Off" }
