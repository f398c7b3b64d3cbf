"""Editing YAML as people write it."""

import pytest
import yaml

from mergewright.yaml_editing import config_file


@pytest.mark.parametrize(
    "value",
    [
        "'echo ''a'' # x'",
        "'echo a # x\n    b'",
        "'echo a\n    b # x'",
        '"echo \\"a\\"\n    # x\n    b"',
    ],
)
def test_a_hash_in_quotes_is_no_comment(value):
    text = f"checks:\n  full: {value}  # slow\nroles:\n  reviewer: a\n"
    result = config_file.set_keys(text.encode(), {("roles", "reviewer"): "b"}, "config").decode()
    assert yaml.safe_load(result) == yaml.safe_load(text) | {"roles": {"reviewer": "b"}}
    assert result.count("# slow") == 1
