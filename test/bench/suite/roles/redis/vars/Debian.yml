redis_package: redis-server
redis_service: redis-server
redis_config: /etc/redis/redis.conf
