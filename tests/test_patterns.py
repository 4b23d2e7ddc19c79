import gc
import pkgutil
import re
from importlib import import_module

import pytest

from watchfloor import render, rules, sources
from watchfloor.model.patterns import LazyPattern, lazy_pattern


def test_a_lazy_pattern_matches_as_a_compiled_one_does():
    pattern = lazy_pattern(r"(?P<count>\d+) passed", re.IGNORECASE)

    assert pattern.search("12 PASSED")["count"] == "12"
    assert pattern.sub("ok", "3 passed, 1 failed") == "ok, 1 failed"


def test_a_lazy_pattern_is_not_compiled_before_it_is_used():
    pattern = lazy_pattern("(unclosed")

    with pytest.raises(re.error):
        pattern.search("")


def test_every_lazy_pattern_of_the_package_compiles():
    """A mistake in one would otherwise show only when some record first needs it."""
    for package in (render, rules, sources):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    patterns = [each for each in gc.get_objects() if type(each) is LazyPattern and each.pattern != "(unclosed"]

    assert len(patterns) > 400
    assert all(isinstance(each.compiled, re.Pattern) for each in patterns)
