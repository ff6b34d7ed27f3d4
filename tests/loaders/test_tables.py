"""Tables as help desks export them."""

import csv
import gzip
import io
import zipfile

import openpyxl
import pytest

from affectgraph import FormatError, Memory
from affectgraph.loaders.options import Speakers
from affectgraph.loaders.sources import zstd
from tests.helpers import conversation, events, jsonl, later, load

HEADER = ("conversation", "role", "content", "timestamp")
CLEAN = [
    ("7", "user", "My parcel never came.", later(minutes=0)),
    ("7", "assistant", "I have sent another.", later(minutes=1)),
    ("7", "user", "谢谢", later(minutes=2)),
    ("8", "user", "How do I pay?", later(minutes=3)),
    ("8", "assistant", "By card.", later(minutes=4)),
]


def saved(path, header=HEADER, rows=CLEAN):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def spoken_by(user, agent):
    return [(c, user if role == "user" else agent, *rest) for c, role, *rest in CLEAN]


def read(path, **options):
    found = [(m.scenario_id, m.role, m.text, m.at) for m in load(path, **options)[0]]
    return sorted(found, key=lambda row: row[0])


@pytest.mark.parametrize(
    "header",
    [
        ("ticket_id", "author", "text", "created_at"),
        ("thread_id", "sender", "body", "sent_at"),
        ("Chat ID", "Author Type", "Message Text", "Created"),
        ("工单号", "发送方", "消息内容", "发送时间"),
        ("case_number", "type", "comment", "logged"),
    ],
)
def test_the_usual_names_of_columns(tmp_path, header):
    assert read(saved(tmp_path / "t.csv", header)) == CLEAN


@pytest.mark.parametrize(
    "roles", [("end-user", "admin"), ("Visitor", "Operator"), ("客户", "客服")]
)
def test_the_usual_names_of_roles(tmp_path, roles):
    assert read(saved(tmp_path / "t.csv", rows=spoken_by(*roles))) == CLEAN


def test_an_id_for_each_row_is_not_the_conversation(tmp_path):
    rows = [(n, *row) for n, row in enumerate(CLEAN)]
    assert read(saved(tmp_path / "t.csv", ("id", "ticket_id", *HEADER[1:]), rows)) == CLEAN


@pytest.mark.parametrize("rows", [CLEAN[::-1], [CLEAN[i] for i in (4, 2, 3, 1, 0)]])
def test_rows_from_newest_to_oldest(tmp_path, rows):
    assert read(saved(tmp_path / "t.csv", rows=rows)) == CLEAN


def test_a_column_of_roles_is_preferred_to_one_of_names(tmp_path):
    rows = [("Ann", *row) for row in CLEAN]
    header = ("author", "ticket", "direction", "text", "ts")
    assert read(saved(tmp_path / "t.csv", header, rows)) == CLEAN


def test_peoples_names_need_a_flag_or_a_requester(tmp_path, cli, memory):
    rows = spoken_by("Ann Lee", "Bo")
    path = saved(tmp_path / "t.csv", rows=rows)
    with pytest.raises(FormatError, match=r"Ann Lee, Bo.*--user-is"):
        load(path)
    assert read(path, speakers=Speakers(agents=("bo",))) == CLEAN
    asked = saved(tmp_path / "r.csv", (*HEADER, "Requester"), [(*row, "Ann Lee") for row in rows])
    assert read(asked) == CLEAN
    assert cli("import", path, "--user-is", "Ann Lee").returncode == 0
    assert sum(event.role == "user" for event in events(memory)) == 3


@pytest.mark.parametrize(
    ("place", "name", "meaning"),
    [(0, "order_ref", "conversation"), (1, "who", "role"), (2, "blurb", "text")],
)
def test_an_unclear_column_is_named_with_the_flag_that_settles_it(tmp_path, place, name, meaning):
    path = saved(tmp_path / "t.csv", [*HEADER[:place], name, *HEADER[place + 1 :]])
    with pytest.raises(FormatError, match=f"{name}.*--column .?{meaning}="):
        load(path)
    assert read(path, columns=((meaning, name),)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "ticket,requester,author,body,ts\n1,Ann,Ann,A,{0}\n1,,Bo,B,{1}\n1,,Ann,C,{2}",
        "ticket,role,body,created,updated\n1,user,C,{0},{2}\n1,bot,B,{0},{1}\n1,user,A,{0},{0}",
        "ticket,incoming,body,ts\n1,true,<p>&#65;</p>,{0}\n1,false,B,{1}\n1,true,C,{2}",
        "工单号,发送者类型,内容,日期,时间\n1,访客,A,{3},9:00\n1,坐席,B,{3},9:01\n1,访客,C,{3},9:02",
    ],
    ids=["requester once", "the ticket's time", "a flag and html", "date and time apart"],
)
def test_the_habits_of_help_desks(tmp_path, text):
    times = [later(minutes=n) for n in range(3)]
    (tmp_path / "t.csv").write_text(text.format(*times, times[0].date()), "utf-8")
    turns = zip(("user", "assistant", "user"), "ABC", times, strict=True)
    assert read(tmp_path / "t.csv") == [("1", *turn) for turn in turns]


def test_a_user_column_of_speakers_does_not_split_a_conversation(tmp_path):
    rows = [(*row, "ann" if row[1] == "user" else "bot") for row in CLEAN]
    assert {m.user for m in load(saved(tmp_path / "t.csv", (*HEADER, "user"), rows))[0]} == {"ann"}


def test_a_workbook_with_a_title_real_dates_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Report"])
    book.active.append(["Tickets solved", 2])
    sheet = book.create_sheet("Comments")
    rows = [(int(c), role, text, at.replace(tzinfo=None)) for c, role, text, at in CLEAN]
    for row in (["March export"], [], HEADER, *rows):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == CLEAN
    assert not any(entry.error for entry in load(tmp_path / "t.xlsx")[1].skipped)


def zipped(name, data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return out.getvalue()


PACKINGS = {
    "c.jsonl.gz": gzip.compress,
    "c.jsonl.zst": zstd.compress,
    "c.zip": lambda data: zipped("Conversations.zip", zipped("conversations.json", data)),
    "d.zip": lambda data: zipped("c.jsonl.gz", gzip.compress(data)),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_what_is_packed_is_read_within_the_limit(tmp_path, name):
    (tmp_path / name).write_bytes(PACKINGS[name](jsonl(conversation("c", "u:你好")).encode()))
    assert Memory().import_files(tmp_path, dry_run=True).events == 1
    (tmp_path / name).write_bytes(PACKINGS[name](b" " * 60_000_000))
    assert (
        "expands past the limit" in Memory().import_files(tmp_path, dry_run=True).skipped[0].reason
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[02/03/2026, 09:00:01] Ann: hi\n[02/03/2026, 09:00:09] Bo: hello\n", "WhatsApp"),
        ("3/2/26, 9:00 AM - Ann: hi\n", "WhatsApp"),
        ('[{"type": "message", "user": "U1", "text": "hi", "ts": "1772442000.0001"}]', "Slack"),
        ("Dear diary\ntoday I wrote no code\n", "not in a known format"),
    ],
)
def test_what_is_no_json_is_refused_without_blaming_json(tmp_path, text, cause):
    (tmp_path / "t").write_text(text)
    with pytest.raises(FormatError, match=cause) as refusal:
        load(tmp_path / "t")
    assert "JSON" not in str(refusal.value)
