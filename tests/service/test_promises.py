from datetime import UTC, datetime

import pytest

from affectgraph import InvalidInputError, Memory
from affectgraph.understand.due import due_date
from tests.helpers import T, later

REFUND = "u:The kettle leaks.", "a:I will refund you by Friday."


def promises(memory, days):
    now = later(days=days)
    sections = (memory.scenario(one.id, now=now) for one in memory.scenarios(now=now))
    return sorted((x for one in sections for x in one.expectations), key=lambda x: x.at)


def outcomes(memory, days):
    return [promise.outcome for promise in promises(memory, days)]


@pytest.mark.parametrize("day", [1, 6])
@pytest.mark.parametrize("word", ["The refund arrived, thank you!", "钱到账了"])
def test_a_promise_is_kept_from_any_conversation(memory, talk, told, day, word):
    talk(0, *REFUND)
    memory.close_scenario("day 0", at=later(hours=1))
    talk(day, f"u:{word}")
    assert (outcomes(memory, 7), told(7, "Hello", "promise")) == (["met"], "")
    assert memory.persona(now=later(days=7)).reliability > 0.7


def test_it_stays_kept_through_a_rederive_a_correction_and_an_erasure(memory, talk):
    talk(0, *REFUND)
    talk(1, "u:The refund arrived, thank you!")
    for change in (
        memory.rederive,
        lambda: memory.correct("day 0", title="Kettle"),
        lambda: memory.forget("day 1"),
        memory.rederive,
    ):
        change()
        assert outcomes(memory, 7) == ["met"]
    assert [check.name for check in memory.doctor() if not check.ok] == []


def test_the_word_on_one_thing_settles_no_other(memory, talk):
    talk(0, *REFUND)
    talk(1, "u:The lid is missing too.", "a:A new lid will be delivered by Thursday.")
    talk(2, "u:The parcel with the lid has come.")
    assert outcomes(memory, 3) == ["pending", "met"]


@pytest.mark.parametrize("name", ["day 0", "another"])
def test_a_new_date_moves_it(talk, told, name):
    talk(0, *REFUND)
    talk(3, "u:Any news?", "a:Sorry, the refund will now reach you next Tuesday.", name=name)
    (line,) = told(8, "Hello", "promise").splitlines()
    assert ("moved" in line, "is due by 2026-03-10" in line) == (True, True)


def test_silence_breaks_nothing_and_the_users_word_does(memory, talk, told):
    talk(0, *REFUND)
    assert told(5, "Hello").endswith("was due by 2026-03-06 23:59 UTC; not confirmed.")
    talk(6, "u:I still haven't had that refund.")
    assert ("was missed" in told(7, "Hello", "promise"), outcomes(memory, 7)) == (True, ["missed"])


def test_a_promise_that_is_asked_about_is_named_long_after(talk, told):
    talk(0, *REFUND)
    assert (told(30, "Hello"), "by Friday" in told(30, "Where is my money?")) == ("", True)


@pytest.mark.parametrize(
    ("zone", "said", "due"),
    [
        (None, "I will refund you by Friday, November 20 at 5pm Pacific.", "11-21 01:00"),
        ("Asia/Shanghai", "退款会在明天下午三点前到账。", "03-03 07:00"),
        ("Asia/Shanghai", "I will call you tomorrow by 9:30 am UTC.", "03-03 09:30"),
        ("America/Chicago", "I will refund you by Friday.", "03-07 05:59"),
    ],
)
def test_it_is_due_at_the_stated_hour_in_the_stated_zone_or_the_users(
    memory, talk, zone, said, due
):
    memory.set_timezone(zone)
    talk(0, "u:Hello.", f"a:{said}")
    assert f"{promises(memory, 0.1)[0].by.astimezone(UTC):%m-%d %H:%M}" == due


def test_the_settings_zone_holds_until_the_user_has_one(memory, server, new_memory, tmp_path):
    at = datetime(2026, 3, 2, 9, tzinfo=UTC)
    with Memory(memory.user, settings=server | {"timezone": "Asia/Tokyo"}) as own:
        said = own.observe("We will call you tomorrow.", scenario="s", role="assistant", at=at)
    assert said.expectation.by == datetime(2026, 3, 3, 14, 59, 59, tzinfo=UTC)
    with pytest.raises(InvalidInputError, match="time zone"):
        memory.set_timezone("Mars/Olympus")
    memory.set_timezone("Asia/Shanghai")
    memory.export(tmp_path / "export.jsonl")
    copy = new_memory()
    copy.import_files(tmp_path / "export.jsonl")
    assert "22:59 CST" in copy.brief("Hello", now=later(days=1)).prompt


@pytest.mark.parametrize(
    ("said", "hour"),
    [
        ("I will ring you at 8 tonight.", 20),
        ("明天上午给您送到。", 12),
        ("I will ring you on Friday morning.", 12),
    ],
)
def test_a_part_of_the_day_sets_the_hour(said, hour):
    assert due_date(said, T).hour == hour


def test_two_promises_that_share_only_their_month_are_not_one_that_moved(talk, told):
    talk(0, "u:Can you help?", "a:I will send you the cover letter on 4 March at 8 pm.")
    talk(1, "u:The dog is limping.", "a:I will message you on 5 March at 8 pm about the vet.")
    lines = told(1.1, "Hello.", "promise")
    assert ("cover letter" in lines, "vet" in lines, "moved" in lines) == (True, True, False)


def test_a_promise_that_is_weeks_away_is_given_only_when_asked_for(talk, told):
    talk(0, "u:I want my money back.", "a:We will refund you by 30 March.")
    assert told(1, "Do you sell teapots?", "promise") == ""
    assert "30 March" in told(1, "When will I get my refund?", "promise")
