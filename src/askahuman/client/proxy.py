"""The proxy that this process's environment names."""

import os

Proxy = tuple[str, str]  # HTTPS_PROXY and NO_PROXY.
NO_PROXY: Proxy = ("", "")


def from_environment() -> Proxy | None:
    """None where HTTPS_PROXY is not set at all, which says nothing: many MCP clients strip it."""
    url, exceptions = (os.environ.get(name, os.environ.get(name.upper())) for name in ("https_proxy", "no_proxy"))
    return None if url is None else (url.strip(), exceptions or "")
