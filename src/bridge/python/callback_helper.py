"""Runs on the controller, with the Python that has ansible-core, and passes a run's events to callback plugins."""

import sys

from runner_bridge.callbacks.server import serve

# Plugins must not find our files when they import theirs.
del sys.path[0]
serve(timeout=float(sys.argv[1]))
