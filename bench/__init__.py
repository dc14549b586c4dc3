"""The figures of docs/performance.md, measured through real processes and Chromium."""
