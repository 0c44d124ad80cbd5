import random

import pytest

from maseval_hydra.environments.sandbox import wire


def some_value(rng, depth=0):
    leaves = [
        None,
        True,
        rng.randrange(-(2**70), 2**70),
        rng.randrange(9),
        rng.random(),
        float("inf"),
        "é\ud800",
        b"\0",
    ]
    if depth == 3 or rng.random() < 0.3:
        return rng.choice(leaves)
    items = [some_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = rng.sample([*leaves, (1, 2), "tuple"], len(items))
    return rng.choice([items, tuple(items), dict(zip(keys, items, strict=True)), frozenset(keys[:1]), set(keys[:1])])


def test_values_come_back_with_their_types():
    rng = random.Random(0)
    for _ in range(500):
        value = some_value(rng)
        assert repr(wire.decode(wire.encode(value))) == repr(value)


@pytest.mark.parametrize(
    "text", ["", "{}", '{"eval":[]}', '{"set":[[]]}', '{"int":1}', "[" * 200 + "]" * 200, "[" * 10**6]
)
def test_malformed_text_is_refused(text):
    with pytest.raises(ValueError):
        wire.decode(text)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="nested"):
        wire.encode(loop)
