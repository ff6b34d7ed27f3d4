"""Any query gives a sound intent, and any value a time or our own error."""

from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from affectgraph.errors import FormatError
from affectgraph.loaders.times import Times
from affectgraph.model.limits import MAX_QUERY
from affectgraph.model.recall import FEELINGS
from tests import readers
from tests.fuzz.test_loaders import VALUES
from tests.helpers import examples

NOW = datetime(2026, 6, 17, 1, tzinfo=ZoneInfo("Asia/Shanghai"))
WORDS = (
    "not|until|then|after|before|since|between|and|last|first|sad|glad|calm|feb 30|999 years ago|"
    'weeks|may|2026|0000|31st|Q4|十三月|0号|上|周|前|不|开心|后来|İ|ß|\0| |,|"|-'
)
PIECES = st.lists(st.sampled_from(WORDS.split("|")) | st.text(max_size=5), max_size=8)
WRITTEN = (
    datetime.isoformat,
    format_datetime,
    lambda at: at.timestamp(),
    lambda at: str(round(at.timestamp() * 1000)),
    lambda at: f"{at.astimezone(UTC):%Y年%m月%d日 %H:%M:%S}",
    lambda at: f"{at:%d/%m/%Y %I:%M:%S %p} GMT{at:%z}",
    lambda at: f"{at:%B %d, %Y %H:%M:%S %z}",
)


def check(query):
    intent = readers.parsed(query, NOW)
    assert all(stage and set(stage) <= set(FEELINGS) for stage in intent.arc)
    assert not (intent.since and intent.until) or intent.since < intent.until


@examples(400)
@given(PIECES, st.sampled_from([" ", ""]))
def test_any_query_gives_a_sound_intent(words, between):
    check(between.join(words))


@examples(20)
@given(PIECES)
def test_so_does_one_of_the_greatest_length(words):
    check((" ".join(words) * MAX_QUERY)[:MAX_QUERY])


@examples(300)
@given(VALUES | st.text("0123456789/-:. TZ+年月日apm", max_size=25))
def test_any_value_is_read_as_a_time_or_refused(value):
    try:
        moment = Times().parse(value)
    except FormatError:
        return
    assert moment is None or (moment.tzinfo and 1969 <= moment.year <= 3000)


@examples(200)
@given(st.integers(10**9, 4 * 10**9), st.integers(-48, 56), st.sampled_from(WRITTEN))
def test_a_time_is_the_same_however_it_is_written(seconds, quarters, written):
    at = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    assert Times(order="dmy").parse(written(at)) == at
