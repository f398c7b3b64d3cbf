"""Typed values, through JSON and back."""

import json

from mergewright import codec


def test_keys_that_are_numbers_come_back_as_numbers():
    stored = json.dumps(codec.encode({1: "one"}))
    assert codec.decode(dict[int, str], json.loads(stored)) == {1: "one"}
