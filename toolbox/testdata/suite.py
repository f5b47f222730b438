"""Runs one of CPython's suites. The other arguments are patterns for the ends of the ids of tests to leave out."""

import fnmatch
import sys
import unittest

from test import support


def wanted(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from wanted(test)
        elif not any(fnmatch.fnmatchcase(test.id(), f"*.{pattern}") for pattern in sys.argv[2:]):
            yield test


if __name__ == "__main__":
    support.verbose = 0
    support.use_resources = []
    tests = unittest.TestSuite(wanted(unittest.defaultTestLoader.loadTestsFromName(f"test.test_{sys.argv[1]}")))
    result = unittest.TextTestRunner(verbosity=2, durations=8).run(tests)
    sys.exit(not result.wasSuccessful() or result.testsRun == len(result.skipped))
