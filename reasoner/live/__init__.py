"""Forward filtering of a log that is still being written: `watch` and `Monitor`."""
