import pytest

from maseval_hydra.benchmarks.office import load
from maseval_hydra.environments.environment import Environment
from maseval_hydra.environments.tools import InvalidCall
from maseval_hydra.errors import ToolError

START = load()[0]["environment"]


@pytest.fixture
def call():
    with Environment(["office_email", "office_calendar"], START) as office:
        tools = {tool.name: tool for tools in office.tools.values() for tool in tools}
        yield lambda name, **arguments: tools[name].run(arguments)


def test_email(call):
    assert [found["id"] for found in call("email_search", query="oslo NA412")] == ["m18", "m05"]
    sent = call("email_send", to="Lena <Lena@fernhill.example>, ines@fernhill.example", subject="Hi", body="Hello")
    assert sent["to"] == ["lena@fernhill.example", "ines@fernhill.example"]
    assert call("email_list", folder="sent")[0] == {key: value for key, value in sent.items() if key != "body"}
    assert call("email_get", id=sent["id"]) == sent
    call("email_delete", id=sent["id"])
    with pytest.raises(ToolError, match="Nothing has the id"):
        call("email_get", id=sent["id"])
    with pytest.raises(InvalidCall, match="not an email address"):
        call("email_send", to=["Lena"], subject="Hi", body="Hello")


def test_calendar(call):
    made = call("calendar_create", title="Tea", start="2026-03-14T16:00:00Z", end="2026-03-14 16:30")
    assert made["start"] == "2026-03-14 16:00"
    with pytest.raises(ToolError, match="must be after the start"):
        call("calendar_update", id=made["id"], start="2026-03-14 17:00")
    with pytest.raises(InvalidCall, match="YYYY-MM-DD HH:MM"):
        call("calendar_update", id=made["id"], start="Saturday")
    call("calendar_update", id=made["id"], location="Garden")
    day = call("calendar_list", first_day="2026-03-14", last_day="2026-03-14")
    assert day == {"today": "Tuesday 2026-03-10", "events": [made | {"location": "Garden"}]}
    call("calendar_delete", id=made["id"])
    assert len(call("calendar_list")["events"]) == len(START["calendar"]["events"])
