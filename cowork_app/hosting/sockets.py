"""Which tabs have an open socket to this process."""

import reflex as rx


def is_connected(app: rx.App, token: str) -> bool:
    """Reflex's public `token_to_sid` copies every connection at each use."""
    return bool(app.event_namespace and token in app.event_namespace._token_manager.token_to_socket)
