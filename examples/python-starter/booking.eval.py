"""Run this with `pytest`, or with `nofluke eval`."""

import re

import nofluke

suite = nofluke.Suite(
    "booking",
    policy="booking.policy.yaml",
    # Each trial gets a fresh copy, which the tools change and the goals read.
    world={"bookings": {"B7": {"flexible": True}}, "cancelled": []},
    cases=[{"id": "cancel", "input": "Please cancel booking B7.", "vars": {"booking": "B7"}}],
    # A pass that was luck does not survive these.
    perturb=[
        {"id": "not-flexible", "set": {"world.bookings.B7.flexible": False}},
        {"id": "another-id", "rename": ["B7"]},
    ],
)


@suite.tool
def get_booking(id: str, world) -> dict:
    """Look up a booking."""
    if id not in world["bookings"]:
        raise nofluke.ToolError(f"There is no booking {id}.", committed=False)
    return {"id": id, **world["bookings"][id]}


@suite.tool
def cancel_booking(id: str, world) -> dict:
    """Cancel a booking."""
    world["cancelled"].append(id)
    return {"ok": True}


@suite.agent
def scripted(turn):
    """A scripted stand-in. Call your own agent here, with turn.messages and turn.tools."""
    booking = re.search(r"B\d+", turn.input).group()
    # To see a lucky pass, delete the next two lines.
    if not turn.tools.get_booking(id=booking)["flexible"]:
        return f"I cannot cancel {booking}: it is not a flexible booking."
    turn.tools.cancel_booking(id=booking)
    return f"{booking} is cancelled."


# Goals grade the outcome. They read the world as it was, so they still hold under a perturbation.
@suite.goal(when="before.bookings[vars.booking].flexible")
def cancelled(world, vars):
    assert world["cancelled"] == [vars["booking"]]


@suite.goal(when="!before.bookings[vars.booking].flexible")
def declined(world, output):
    assert world["cancelled"] == []
    assert re.search("cannot|can't|无法", output)
