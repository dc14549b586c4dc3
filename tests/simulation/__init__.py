"""The real agent core, the real relay and scripted devices on a fake clock, with a fault at any step."""
