"""Limits that every end agrees on. Text is counted in Unicode code points."""

TITLE = 200
SUMMARY = 8_000
DETAIL = 64_000
CATEGORY = 200
PLACEHOLDER = 200
OPTION = 200
OPTIONS = 20
REPLY = 10_000
NOTE = 2_000
NAME = 200
EXPIRES_S = 10 * 365 * 86_400

FRAME_BYTES = 1 << 20
NAMEPLATE_S = 600

# A line on standard input or the local socket. The largest question, with every character escaped, fits.
LINE_BYTES = 4 << 20
