"""Which IP addresses are on the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP_MARKS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
# Some or all Python versions call these global.
_SPECIAL = [
    ip_network("168.63.129.16/32"),  # Azure's host services
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
]


def is_public(address: str) -> bool:
    """False for anything but a standard spelling, since only then is it certain where a socket would go."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address):
        last_bytes = IPv4Address(parsed.packed[12:])
        if parsed.scope_id:
            return False
        if parsed.ipv4_mapped or parsed in _NAT64:
            return _is_global(last_bytes)
        if parsed not in _GLOBAL_UNICAST or (
            parsed.packed[8:12] in _ISATAP_MARKS and not _is_global(last_bytes)
        ):
            return False
    return _is_global(parsed)


def _is_global(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)
