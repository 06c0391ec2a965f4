"""The shares of the work that one process can take on."""

from argparse import ArgumentTypeError

GATEWAY, WORKER, SCHEDULER = ROLES = ("gateway", "worker", "scheduler")


def parse_roles(text: str) -> list[str]:
    roles = [role.strip().lower() for role in text.replace("，", ",").split(",")]
    if not set(roles) <= set(ROLES):
        raise ArgumentTypeError(f"choose from {', '.join(ROLES)}")
    return roles
