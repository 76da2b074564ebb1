"""The manual's examples."""

import doctest
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/from-osqp.md"])
def test_the_examples_print_what_the_page_says(page: str) -> None:
    path = Path(__file__).parents[2] / page
    failed, attempted = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert attempted > 0 and failed == 0
