#!python
"""Becomes the `prudent` command inside the package, without the cost of importing that."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("prudent")
if package is None or package.origin is None:
    sys.exit("prudent: its package is not installed for this Python")

# Python ignores these, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "prudent"), sys.argv)
