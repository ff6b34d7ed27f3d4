"""The numbers are the issuers' and standards' own examples, or are made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from affectgraph.model.redaction import redact, redact_json
from tests.helpers import conversation, events, write


@pytest.mark.parametrize(
    "marked",
    [
        "my card is <4111 1111 1111 1111>, thanks",
        "use <4111-1111-1111-1111> <555555555555>4444",
        "<4111111111111111> 12/28 <737>",
        "<5555-5555-5555-4444> <123>",
        "<5555-5555-5555-4444> 100 dollars",
        "amex <3782 822463 10005> cvv <1234>",
        "card number: <4111 1111 1111 1112>",
        "CVV is <123> and the security code on the back is <456>",
        "卡号<６２１２３４５６７８９０１２３２>，安全码是<123>",
        "银行卡号<6222 0212 3456 7890 123>谢谢",
        "for order 58213 I paid with <411111111111>1111",
        "SSN <078-05-1120>, or social security number <078051120>",
        "我的是<11010519491231002X>请查",
        "身份证号：<110105 19491231 0021>",
        "to <DE89 3704 0044 0532 0130 00> please",
        "iban <gb82west12345698765432>.",
        "order number is 4111111111111111",
        "订单号：4111111111111111，工单 078-05-1120",
        "ticket #4111-1111-1111-1111, ORD-4111111111111111",
        "tracking 9400 1000 0000 0000 0000 00, order 112-4111111-1111111",
        "at 1798599310464 the loss was 0.4111111111111111",
        "id 41111111-1111-1111-8000-00000000000a",
        "call 415-555-0132 or 13800138000 on 2026-03-02",
        "see Card 2026-01-02 080024.jpg",
        "card ending 4242, error code 500",
    ],
)
def test_what_is_marked_goes_and_the_rest_stays(marked):
    parts = marked.replace(">", "<").split("<")
    assert redact("".join(parts)) == "[redacted]".join(parts[::2])


@given(
    st.from_regex(r"[45][1-5][0-9]{13}", fullmatch=True), st.sampled_from(["", " ", "-", "\u00a0"])
)
def test_any_card_goes_and_the_same_digits_stay_as_an_order(digits, gap):
    number = digits + luhn.calc_check_digit(digits)
    written = gap.join(number[i : i + 4] for i in range(0, 16, 4))
    kept = "" if gap else number[-4:]
    assert redact(f"Try {written}. Order {written}.") == f"Try [redacted]{kept}. Order {written}."
    assert redact(f"Try {written}. Card {written}.") == "Try [redacted]. Card [redacted]."


def test_it_holds_in_titles_tools_and_contexts(memory):
    memory.observe("Charged twice on 4111 1111 1111 1111", scenario="s")
    memory.observe('{"pan": "4111111111111111"}', scenario="s", role="tool", is_error=True)
    assert "4111 1" not in (stored := memory.scenario("s").model_dump_json())
    assert "41111111" not in stored
    assert redact_json({"cvv": 123, "order": 123}) == {"cvv": "[redacted]", "order": 123}


@pytest.mark.parametrize(
    ("question", "stored"),
    [
        ("Sure. What is your order number?", "4111111111111111"),
        ("请提供一下订单号。", "4111111111111111"),
        ("How can I help?", "[redacted]1111"),
        ("What is the order number, or the card that you used?", "[redacted]1111"),
    ],
)
def test_a_number_that_answers_a_question_for_an_order_is_kept(memory, tmp_path, question, stored):
    talk = conversation("imported", f"a:{question}", "u:4111111111111111")
    memory.import_files(write(tmp_path / "talk.jsonl", talk))
    memory.observe_messages(talk["messages"], scenario="listed")
    for name, call in (("observed", memory.observe), ("submitted", memory.submit)):
        call(question, role="assistant", scenario=name)
        call("4111111111111111", scenario=name)
    memory.flush()
    assert [event.text for event in events(memory) if event.role == "user"] == [stored] * 4
