"""The relay under load, beside a bare Autobahn forwarder and magic-wormhole-mailbox-server."""
