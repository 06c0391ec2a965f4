import pytest

from remembot.base.wording import Words
from remembot.knowledge.documents import Passage
from remembot.knowledge.names import locate

FILLER = "Measure it under a real load before you change it. "


def test_every_passage_of_a_definition_has_its_term_and_anchor(read):
    entries = "".join(
        f"<dt id={name}>{name} <a href='#{name}'>#</a></dt><dd><p>{FILLER * 30}<p>The default is {value}.</dd>"
        for name, value in (("flush", 48), ("retry", 22))
    )
    chunks = read(f"<h1>Manual</h1><h2 id=s>Settings</h2><dl>{entries}</dl><p>All need a restart.", "a.html")
    places = {word: (chunk.section, chunk.anchor) for chunk in chunks for word in chunk.text.split()}
    assert places["48."] == ("Manual > Settings > flush", "flush")
    assert places["22."] == ("Manual > Settings > retry", "retry")
    assert places["restart."] == ("Manual > Settings", "s")


@pytest.mark.parametrize("term", ["Term {}", "What is {}?", "什么是{}？"])
def test_no_passage_ends_with_a_term(read, term):
    entries = "".join(f"<div><dt>{term.format(n)}<dd>{'word ' * (n % 50)}end</div>" for n in range(200))
    chunks = read(f"<h1>Glossary</h1><dl>{entries}</dl>", "a.html", chunk_size=400)
    assert len(chunks) > 50 and all(chunk.text.endswith(("word", "end")) for chunk in chunks)


@pytest.mark.parametrize(
    "box",
    [
        "<div class=note><h3>Note</h3><p>Careful.</p></div>",
        "<div class='admonition warning'><div><h4>Achtung</h4></div><p>Careful.</p></div>",
        "<blockquote><h3>注意</h3><p>Careful.</p></blockquote>",
        "<div class=x9><h3>Good to know</h3><p>Careful.</p></div>",
    ],
)
def test_a_box_does_not_take_over_its_section(read, box):
    [chunk] = read(f"<h2>Backups</h2><p>Before.</p>{box}<p>After.</p>", "a.html")
    assert chunk.section == "Backups" and chunk.text.endswith("\nCareful.\n\nAfter.")


def test_a_wrapped_section_is_no_box(read):
    source = "<div class=note><h1>Top</h1><p>One.</p><div><h2>Two</h2><p>Two.</p></div><div><h2>Three</h2><p>Three."
    assert [chunk.section for chunk in read(source, "a.html")] == ["Top", "Top > Two", "Top > Three"]


@pytest.mark.parametrize(
    "bar",
    [
        "<div class=navheader><table><tr><th>Backups<tr><td><a href=a>Zurück</a></table></div>",
        "<table><tr><td><a accesskey=p href=a>前へ</a><td><a accesskey=n href=b>次へ</a><tr><td>Logs<td>Users</table>",
        "<p>Next: <a rel=next href=b>Users</a>, Previous: <a rel=prev href=a>Logs</a></p>",
        "<div><a href=a>« Logs</a> | <a href=/>Home</a> | <a href=b>Next</a></div>",
        "<dl class=toc><dt><a href='#a'>Backups</a></dl>",
    ],
)
def test_bars_that_turn_the_page_are_left_out(text, bar):
    body = "<h1>Backups</h1><p>They are kept for 30 days, as the <a rel=next href=b>next page</a> says.</p>"
    assert (
        text(f"<html>{bar}{body}{bar}", "a.html")
        == "Backups\n\nThey are kept for 30 days, as the next page says."
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>Now <s>40</s>55, <del>ten</del><ins>nine</ins>", "Now 55, nine"),
        ("<style>.c1{text-decoration:line-through}</style><p><span class='c0 c1'>40</span>55", "55"),
        (
            "<p>10<sup>6</sup> H<sub>2</sub>O 1<sup>st</sup> 2<sup>k</sup> 40<sup><a>[1]</a></sup>",
            "10⁶ H₂O 1st 2^k 40[1]",
        ),
        (
            "<ol start=3><li><p>Stop<li>Go<ol type=a><li>Left<li>Right</ol></ol>",
            "3. Stop\n\n4. Go\n\na. Left\nb. Right",
        ),
        (
            '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a"/></head><p>Text</p></html>',
            "Text",
        ),
        ("<dl>Loose<dt>a<dd>b</dd>text</dl>", "Loose\n\na\nb\n\ntext"),
        (
            "<table><tr><th rowspan=2>Zone<th colspan=2>Fee<tr><th>Box<th>Bag<tr><td>EU<td><s>4</s><td>3</table>",
            "Zone: EU | Fee Bag: 3",
        ),
    ],
)
def test_a_page_reads_as_it_is_shown(text, source, expected):
    assert text(source, "a.html") == expected


@pytest.mark.parametrize(
    "section",
    [
        "<h2 id=x>Leave</h2>",
        "<a name=x></a><h2>Leave</h2>",
        "<h2><span id=x>Leave</span></h2>",
        "<section id=x><span id=id1></span><h2>Leave</h2>",
    ],
)
def test_the_nearest_anchor(read, section):
    chunks = read(f"<div id=root><h1>Rules</h1><p>Be kind.</p>{section}<p>Twenty <b id=b>days</b>.", "a.html")
    assert [chunk.anchor for chunk in chunks] == ["", "x"]


@pytest.mark.parametrize(
    ("title", "section", "expected"),
    [
        ("Leave — Acme", "Leave > Sick days", "[Leave — Acme](https://a.example/p#sick%20days), Sick days"),
        ("Leave", "Leave", "[Leave](https://a.example/p#sick%20days)"),
        ("Leavers", "Leave", "[Leavers](https://a.example/p#sick%20days), Leave"),
        ("Rules", f"{'Long ' * 16} > Sick", "[Rules](https://a.example/p#sick%20days), Sick"),
    ],
)
def test_a_citation_links_to_the_anchor_and_says_the_title_once(title, section, expected):
    passage = Passage(1, 1, "a.example/p", "https://a.example/p", title, section, None, None, "", "sick days")
    assert locate(Words("en"), passage) == expected
