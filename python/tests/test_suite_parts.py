"""What is read from a suite's functions, with no engine."""

from __future__ import annotations

import datetime
import decimal
import enum
import uuid
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from nofluke import InputError, Suite, ToolError
from nofluke._suite.asserts import holds_assert
from nofluke._suite.describe import Description
from nofluke._suite.failures import failure_of
from nofluke._suite.long_numbers import LongNumbers
from nofluke._suite.tools import read_docstring
from nofluke._suite.turn import Tools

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
        ({"goals": [{"id": "g", "check": lambda outptu="": "sorry" not in outptu}]}, "Did you mean `output`"),
        ({"goals": "x"}, "`goals` must be a list"),
        ({"world": {"db": Opaque()}}, "`world.db` is not data.*set_up"),
        ({"world": {"shelves": [{7: "Emma"}]}}, "`world.shelves.0` has the key 7"),
        ({"rules": [{"id": "r", "must": lambda: True}]}, "`rules.0.must` is a function"),
        ({"tools": [takes_a_socket]}, 'tool "takes_a_socket" has parameters that a model cannot give.*Opaque'),
        ({"tools": [takes_a_socket, takes_a_socket]}, "two tools"),
    ],
)
def test_a_mistake_names_its_cause_and_its_file(keys, said):
    with pytest.raises(InputError, match=f"test_suite_parts.py.*{said}"):
        described(**keys)


HELPERS = """
import pytest
def lent(w): assert w
def found(w): assert w; return w
def looks(w): bool(w)
def again(w): again(w)
async def assert_later(w): assert w
"""


@pytest.mark.parametrize(
    ("body", "may"),
    [
        ("assert w", True),
        ("if not w: return\n assert w", True),
        ("if not w: pytest.fail('no')", True),
        ("if not w: raise AssertionError('no')", True),
        ("with pytest.raises(KeyError): w[1]", True),
        ("w.send.assert_called_once()", True),
        ("lent(w)", True),
        ("return lent(w)", True),
        ("await assert_later(w)", True),
        ("def inner(): assert w\n inner()", True),
        ("assert (w.paid, 'unpaid')", False),
        ("bool(w)", False),
        ("looks(w)", False),
        ("again(w)", False),
        ("w.fail", False),
        ("found(w).total == 1", False),
        ("assert w\n w.total == 1", False),
        ("assert w\n if w.paid: return True", False),
        ("assert w\n return w.get('paid')", False),
        ("assert_later(w)", False),
        ("def inner(): assert w", False),
    ],
)
@pytest.mark.filterwarnings("ignore:assertion is always true")
def test_only_a_function_that_asserts_may_return_nothing(tmp_path, body, may):
    file, names = tmp_path / "goals.py", {}
    file.write_text(f"{HELPERS}@(lambda goal: goal)\nasync def goal(w):\n {body}\n")
    exec(compile(file.read_text(), file, "exec"), names)
    assert holds_assert(names["goal"]) is may


def test_a_result_of_any_ordinary_kind_is_recorded():
    result = {
        datetime.date(2026, 3, 1): [float("nan"), decimal.Decimal("1.10")],
        uuid.UUID(int=1): {"c", "a", "b"},
        (1, 2): iter([2**70]),
    }
    assert LongNumbers().plain(result) == {
        "2026-03-01": [None, "1.10"],
        "00000000-0000-0000-0000-000000000001": ["a", "b", "c"],
        "(1, 2)": [2**70],
    }
    result["itself"] = result
    with pytest.raises(InputError, match="cannot be written as JSON"):
        LongNumbers().plain(result)


@pytest.mark.parametrize("name", ["get", "items", "keys", "values"])
def test_a_tool_may_be_named_as_a_method_of_a_mapping(name):
    tools = Tools({name: (None, {})}, False, lambda *call: call)
    assert getattr(tools, name)(shelf=1) == (name, {"shelf": 1})


def test_a_skip_is_not_the_agents_crash():
    with pytest.raises(pytest.skip.Exception) as raised:
        pytest.skip("no key")
    assert failure_of(raised.value, "turn")["kind"] == "outage"


def test_pytest_fail_is_a_miss():
    with pytest.raises(pytest.fail.Exception) as raised:
        pytest.fail("too slow")
    wire = failure_of(raised.value, "goal")
    assert (wire["kind"], wire["message"]) == ("assertion", "too slow")
