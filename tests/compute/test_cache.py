"""Replacing a cached version by another of the same size."""

from compute.engine.cache import Budget, Cache


def test_a_sole_version_gives_way_to_the_next():
    cache = Cache(Budget(10**6))
    cache.put("old", 1, 5000, "layer", most=1)
    size = cache.size
    cache.put("new", 2, 5000, "layer", most=1)
    assert (cache.get("old"), cache.get("new"), cache.size) == (None, 2, size)


def test_a_version_of_the_same_size_joins_the_others_where_several_may_stay():
    cache = Cache(Budget(10**6))
    cache.put("old", 1, 5000, "layer")
    cache.put("new", 2, 5000, "layer")
    assert (cache.get("old"), cache.get("new")) == (1, 2)


def test_a_replacement_is_the_last_to_be_evicted():
    cache = Cache(Budget(10**6))
    cache.put("new", 1, 5000, "first", most=1)
    cache.put("other", 2, 5000, "second", most=1)
    cache.put("new", 3, 5000, "first", most=1)
    cache.evict_oldest()
    assert (cache.get("other"), cache.get("new")) == (None, 3)


def test_a_key_that_moves_to_another_subject_is_counted_once():
    cache = Cache(Budget(10**6))
    cache.put("a", 1, 5000, "first", most=1)
    size = cache.size
    cache.put("b", 2, 5000, "second", most=1)
    cache.put("b", 3, 5000, "first", most=1)
    assert (cache.get("a"), cache.get("b"), cache.size) == (None, 3, size)
