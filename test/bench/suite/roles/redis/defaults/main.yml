redis_port: 6379
redis_memory: 0
redis_snapshots: [900 1, 300 10, 60 10000]
redis_hidden_commands: [FLUSHALL, DEBUG]
redis_from_source: false
redis_sentinel: false
