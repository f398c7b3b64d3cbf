"""Wraps unittest's text runner, which `python -m unittest`, `unittest.main()` and Django all use."""

from __future__ import annotations

import re
import sys
from typing import Any

from . import reporting

FRAMES = re.compile(r"(?m)^Traceback \(most recent call last\):\n(?:  .*\n)*")
# unittest's stand-ins for a module that did not load, and for a class whose set-up failed.
_GROUPS = ("_FailedTest", "_ErrorHolder")


def install(runner_module: Any) -> None:
    run = runner_module.TextTestRunner.run

    def run_and_report(runner: Any, suite: Any) -> Any:
        report = reporting.claim()
        if not report:
            return run(runner, suite)
        if report.go_on:
            runner.failfast = False
        started = _note_starts(runner)
        result = run(runner, suite)
        _add_all(report, started, result)
        report.save()
        if report.go_on:
            result.failures.clear()
            result.errors.clear()
        return result

    runner_module.TextTestRunner.run = run_and_report


def _note_starts(runner: Any) -> dict[str, str]:
    """Fills with the id and file of each test that starts."""
    started = {}
    make_result = runner._makeResult

    def make_noting_result() -> Any:
        result = make_result()
        start_test = result.startTest

        def note(test: Any) -> None:
            started[test.id()] = _file(test)
            start_test(test)

        result.startTest = note
        return result

    runner._makeResult = make_noting_result
    return started


def _add_all(report: reporting.Report, started: dict[str, str], result: Any) -> None:
    passed = dict(started)
    for test, trace in [*result.failures, *result.errors]:
        group = type(test).__name__ in _GROUPS
        message = FRAMES.sub("", trace)
        report.add(test.id(), "failed", _file(test), message=message, trace=trace, group=group)
        passed.pop(_case(test).id(), None)
    for test, _ in [*result.skipped, *result.expectedFailures]:
        report.add(test.id(), "skipped", _file(test))
        passed.pop(test.id(), None)
    for name, file in passed.items():
        report.add(name, "passed", file)


def _case(test: Any) -> Any:
    """The test that a subtest belongs to, or the test itself."""
    return test.test_case if type(test).__name__ == "_SubTest" else test


def _file(test: Any) -> str:
    module = sys.modules.get(type(_case(test)).__module__)
    return getattr(module, "__file__", None) or ""
