"""What is read from a suite's functions, with no engine."""

from __future__ import annotations

import datetime
import enum
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from nofluke import InputError, Suite, ToolError
from nofluke._suite.describe import Description
from nofluke._suite.failures import failure_of
from nofluke._suite.functions import holds_assert
from nofluke._suite.tools import read_docstring

if TYPE_CHECKING:
    from sqlite3 import Connection


def described(**keys):
    return Description(Suite(**{"agents": {"a": lambda turn: ""}, **keys}))


@pytest.fixture
def ship():
    class Speed(enum.Enum):
        FAST = "fast"

    class Address(BaseModel):
        city: str

    suite = Suite(agents={"a": lambda turn: ""})

    @suite.tool
    def ship(
        world: Connection,
        to: Address,
        speed: Speed,
        on: datetime.date | None = None,
        box: Literal["s", "l"] = "s",
        count: Annotated[int, Field(gt=0, description="How many")] = 1,
        schema: str = Field("x", max_length=2),
    ):
        return world, to.city, speed.name, on, box, count, schema

    return Description(suite).tools["ship"]


def test_a_schema_comes_from_the_hints(ship):
    assert ship.schema["required"] == ["to", "speed"]
    assert list(ship.schema["properties"]) == ["to", "speed", "on", "box", "count", "schema"]
    assert ship.schema["properties"]["box"]["enum"] == ["s", "l"]
    assert ship.schema["properties"]["count"]["description"] == "How many"
    assert ship.schema["$defs"]["Address"]["required"] == ["city"]


def test_a_tool_gets_validated_values(ship):
    got = ship.run({"to": {"city": "Oslo"}, "speed": "fast", "on": "2026-03-01"}, {"world": "db"})
    assert got == ("db", "Oslo", "FAST", datetime.date(2026, 3, 1), "s", 1, "x")


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ({"to": {}, "speed": "fast"}, "to.city"),
        ({"to": {"city": "Oslo"}, "speed": "fast", "count": 0}, "count"),
        ({"to": {"city": "Oslo"}, "speed": "fast", "world": "mine"}, "world"),
        ('{"to', "not valid JSON"),
        ([1], "not an object"),
    ],
)
def test_bad_arguments_commit_nothing(ship, args, named):
    with pytest.raises(ToolError, match=named) as raised:
        ship.run(args, {"world": "db"})
    assert raised.value.committed is False


@pytest.mark.parametrize(
    "text",
    [
        "Pay.\n\nArgs:\n    to (str): Who gets\n        it: all.\n    sum: In cents.\n\nReturns:\n    to: no",
        "Pay.\n\nParameters\n----------\nto : str\n    Who gets\n    it: all.\nsum\n    In cents.\n\nReturns\n---\nint",
        "Pay.\n\n:param str to: Who gets\n    it: all.\n:param sum: In cents.\n:returns: no",
    ],
)
def test_docstring_styles(text):
    summary, notes = read_docstring(text)
    assert (summary, notes["to"], notes["sum"]) == ("Pay.", "Who gets it: all.", "In cents.")


def takes_a_socket(db: Opaque): ...


class Opaque: ...


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"maxSteps": 3}, 'unknown key "maxSteps". Did you mean "max_steps"'),
        ({"agents": {}}, "has no agent"),
        ({"agents": {"a": lambda: ""}}, r"must take \(turn\)"),
        ({"goals": "x"}, "`goals` must be a list"),
        ({"world": {"db": Opaque()}}, "`world.db` is not data.*set_up"),
        ({"rules": [{"id": "r", "must": lambda: True}]}, "`rules.0.must` is a function"),
        ({"tools": [takes_a_socket]}, 'tool "takes_a_socket" has parameters that a model cannot give.*Opaque'),
        ({"tools": [takes_a_socket, takes_a_socket]}, "two tools"),
    ],
)
def test_a_mistake_names_its_cause_and_its_file(keys, said):
    with pytest.raises(InputError, match=f"test_suite_parts.py.*{said}"):
        described(**keys)


def test_only_a_function_that_asserts_may_return_nothing():
    def asserts(world):
        assert world

    def forgets(world):
        bool(world)

    assert (holds_assert(asserts), holds_assert(forgets)) == (True, False)
    optimised = {}
    exec(compile("def goal(world):\n assert world", "<goal>", "exec", optimize=1), optimised)
    assert not holds_assert(optimised["goal"])


def test_pytest_fail_is_a_miss():
    with pytest.raises(pytest.fail.Exception) as raised:
        pytest.fail("too slow")
    wire = failure_of(raised.value, "goal")
    assert (wire["kind"], wire["message"]) == ("assertion", "too slow")
