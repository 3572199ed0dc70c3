"""Fixtures for several test files."""

import os
import signal
import threading

import pytest


@pytest.fixture
def ctrl_c_soon():
    """A function that presses Ctrl-C a moment later, from another thread."""
    # A shell's background job inherits an ignored SIGINT, and Python then installs no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, inherited)
