"""Runs on the controller, with the Python that has ansible-core, and calls plugins for runner."""

import sys

from runner_bridge.server import serve

# Plugins must not find our files when they import theirs.
del sys.path[0]
serve(timeout=float(sys.argv[1]))
