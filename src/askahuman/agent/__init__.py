"""The one background process: it holds the keys and the open questions, and serves every caller."""
