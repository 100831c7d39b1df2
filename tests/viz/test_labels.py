"""Whatever a label holds, it comes back as the same text."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import micrograd_digits as md
from micrograd_digits import Value

PIECES = [
    *"{}|<>\"\\&:' -$%[]\n",
    *[
        "</script>",
        "<!--",
        "]]>",
        "[bold]",
        "&amp;",
        "&#65;",
        "<b>",
        "\\N",
        "\\n",
        "$svg",
        "梯度",
        "é",
        "q",
    ],
]
labels = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
EVERYTHING = "".join(PIECES)


def labelled(label):
    x = Value(3, label=label)
    return x, x * 2


def lines(texts):
    """Graphviz writes no text for a blank line."""
    return [text.replace("\xa0", " ") for text in texts if text.strip()]


def expected(label):
    return lines((label or "u₁").split("\n"))


@given(labels)
@example(EVERYTHING)
@example("")
def test_a_label_comes_back_from_the_svg(read, label):
    picture = read(md.draw_dot(labelled(label)[1]))
    assert len(picture.nodes) == 3
    assert lines(picture.nodes["n0"].texts[:-4]) == expected(label)


def test_a_label_comes_back_from_pygraphviz(read, monkeypatch):
    pytest.importorskip("pygraphviz")
    monkeypatch.setenv("PATH", "")
    texts = read(md.draw_dot(labelled(EVERYTHING)[1])).nodes["n0"].texts
    assert lines(texts[:-4]) == expected(EVERYTHING)


@given(labels)
@example(EVERYTHING)
def test_a_label_comes_back_in_the_terminal(label):
    x, y = labelled(label)
    assert f"\n{label or 'u₁'} = 3 " in str(md.explain(y, x))


def test_a_label_comes_back_in_the_page(renderer, visit, tmp_path):
    @settings(max_examples=12)
    @given(labels)
    @example(EVERYTHING)
    @example("")
    def check(label):
        _, y = labelled(label)
        y.label = f"{label}!"
        page = visit(md.explore(y).save(tmp_path / "page.html"))
        assert page.text_content("#lines li") == f"{label or 'u₁'} = 3"
        assert lines(page.locator("#n0 text").all_text_contents()[:-4]) == expected(label)
        page.close()

    check()


def test_control_characters_are_spelled_out(read):
    x, y = labelled("\x1b[2J\0\ud800")
    assert r"\x1b[2J\x00\ud800" in md.explain(y, x)
    assert read(md.draw_dot(y)).node(r"\x1b[2J\x00\ud800")


def test_the_name_of_a_primitive_stays_text(read):
    f = md.primitive("<f&g>", abs, lambda x, out: 1)
    assert read(md.draw_dot(f(Value(1)))).node("<f&g>")


def test_a_huge_label_is_cut(read):
    assert read(md.draw_dot(Value(1, label="&" * 50_000))).node("&" * 200 + "…")
