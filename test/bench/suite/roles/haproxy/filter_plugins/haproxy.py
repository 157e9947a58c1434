def server_lines(addresses, service):
    return ['server %s%d %s check' % (service, number, address) for number, address in enumerate(addresses, 1)]


class FilterModule:
    def filters(self):
        return {'haproxy_servers': server_lines}
