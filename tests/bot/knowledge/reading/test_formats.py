import datetime
import json
import tracemalloc

import openpyxl
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

from remembot.base.wording import Words
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions
from remembot.knowledge.reading import formats, records
from remembot.knowledge.reading.pdf import document as pdf_parser
from tests.bot.knowledge.files import compound, pdf, png, saved, word, word_xml, workbook, zipped

TABLE = "name,city,price\nJosé,Málaga,1234.5\nAnna,Zürich,12.25\n"
ROWS = "name: José | city: Málaga | price: 1234.5\nname: Anna | city: Zürich | price: 12.25"
PAGE = "<!DOCTYPE html><title>Rules</title><h1>Leave</h1><p>Twenty days.</p>"
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)


def test_markdown_keeps_its_title_sections_and_column_names(read):
    source = (
        "---\ntitle: 'Handbook'\n---\n# Staff\n## *Leave*\nTwenty days.\n\n```sh\n# a comment\n```\n\n"
        "Pay\n---\n| grade | pay |\n|---|---|\n| A | 10 |\n"
    )
    assert read(source, "a.md")[1:] == [
        Chunk(
            "# Staff\n## *Leave*\nTwenty days.\n\n```sh\n# a comment\n```",
            "Handbook",
            "Staff > Leave",
            anchor="leave",
        ),
        Chunk("Pay\n---\ngrade: A | pay: 10", "Handbook", "Staff > Pay", anchor="pay"),
    ]


def test_long_markdown_is_parsed_across_its_pieces(read):
    sections = [f"## Part {n}\n\n```\n# code {'x ' * 200}\n\n# more\n```" for n in range(500)]
    chunks = read("\n\n".join(sections), "a.md")
    assert [(chunk.section, chunk.text) for chunk in chunks] == [
        (f"Part {n}", sections[n]) for n in range(500)
    ]


def test_html_gives_its_main_content(read):
    source = """<html><head><title>Shop</title><style>p {}</style></head><body>
        <header>Sign in</header><nav><a href=/>Home</a></nav><div class=sidebar>Offers</div>
        <h1>Re<b>turns</b><a href="#r">#</a></h1><script>track()</script>
        <p>Within   30
        days &amp; free of charge.<!-- note --><ul><li>Boxed<li>Unworn</ul><p hidden>Unseen</p>
        <button aria-controls=a>Why?</button><p id=a hidden>Because.</p><pre>a\n  b</pre>
        <h2>Fees</h2><table><tr><th>Zone<th>Kind<th>Fee<tr><td rowspan=2>EU<td>Box<td>5<tr><td>Bag<td>3</table>
        <footer>Imprint</footer></body></html>"""
    assert read(source, "a.html") == [
        Chunk(
            "Returns\n\nWithin 30 days & free of charge.\n\n- Boxed\n- Unworn\n\nWhy?\n\nBecause.\n\na\n  b",
            "Shop",
            "Returns",
        ),
        Chunk(
            "Fees\n\nZone: EU | Kind: Box | Fee: 5\nZone: EU | Kind: Bag | Fee: 3",
            "Shop",
            "Returns > Fees",
            anchor="a",
        ),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "<div>Menu</div><main><p>The text.</main>",
        "<div class=sidebar><p>The text.</div>",
        "<html><body></body></html><p>The text.",
        "<table><tr><td><table><tr><td>The text.</table><td><tr><td></table>",
    ],
)
def test_html_of_odd_shapes(text, source):
    assert text(source, "a.html") == "The text."


def test_pdf_keeps_pages_and_bookmarks(read):
    content = pdf(
        "Leave\nTwenty days.\nPay\nMonthly.", None, "In euros.", title="Rules", bookmarks=["Leave", "Pay"]
    )
    assert read(content, "a.pdf") == [
        Chunk("Leave\nTwenty days.", "Rules", "Leave", page=1, anchor="page=1"),
        Chunk("Pay\nMonthly.", "Rules", "Pay", page=1, anchor="page=1"),
        Chunk("In euros.", "Rules", "Pay", page=3, anchor="page=3"),
    ]


def test_pdf_joins_wrapped_chinese(text):
    assert text(pdf("导出超过五万行必须异\n步处理。"), "a.pdf") == "导出超过五万行必须异步处理。"


def test_pdf_with_only_an_owner_password_is_read(text):
    assert text(pdf("Open.", encrypt=StandardEncryption("", "owner")), "a.pdf") == "Open."


def test_docx_keeps_headings_and_tables(read):
    table = [["Grade", "Pay"], ["A", "10"]]
    content = word(("Title", "Rules"), ("Heading 1", "Staff"), "Be kind.", ("Heading 2", "Pay"), table)
    assert read(content, "a.docx")[1:] == [
        Chunk("Staff\n\nBe kind.", "Rules", "Staff"),
        Chunk("Pay\n\nGrade: A | Pay: 10", "Rules", "Staff > Pay"),
    ]


def test_docx_changes_are_read_as_accepted(text):
    body = "<sdt><p><r><t>Pay </t></r><del><r><t>ten</t></r></del><ins><r><t>nine</t></r></ins></p></sdt>"
    assert text(word_xml(body), "a.docx") == "Pay nine"


def test_xlsx_keeps_sheets_and_row_numbers(read):
    prices = [
        ["Spring list"],
        [],
        [None, "item", "from", "cost"],
        [None, "Tea", datetime.date(2024, 3, 1), 0.1 + 0.2],
    ]
    assert read(workbook(Prices=prices, Empty=[], Bare=[["a", 1], ["b", 2]]), "a.xlsx") == [
        Chunk("Spring list\n\nitem: Tea | from: 2024-03-01 | cost: 0.3", section="Prices", row=4),
        Chunk("a | 1\nb | 2", section="Bare", row=1),
    ]


def test_xlsx_is_read_as_shown(text):
    book = openpyxl.Workbook()
    book.active.append(["rate", "zip"])
    book.active.append([0.075, 501])
    book.active["A2"].number_format, book.active["B2"].number_format = "0.0%", "00000"
    book.create_sheet().append(["salaries"])
    book.worksheets[1].sheet_state = "hidden"
    assert text(saved(book.save), "a.xlsx") == "rate: 7.5% | zip: 00501"


@pytest.mark.parametrize(
    "variant",
    [
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ";").replace(".", ",").encode("cp1252"),
        TABLE.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        "~~~\n" + TABLE.replace(",", ";").replace(".", ",").rstrip() + "\n~~~",
        "sep=|\n" + TABLE.replace(",", "|"),
        "\n" + TABLE.replace("\n", "\n,,\n\n"),
        TABLE.replace(",", ", ").replace("\n", ",\n"),
        TABLE + "name,city,price",
        TABLE.encode("utf-8-sig"),
    ],
)
def test_tables_as_people_save_them(text, variant):
    assert text(variant, "Préis liste.CSV") == ROWS


@pytest.mark.parametrize("title", ["Price list", "Price list,,", "Prices, spring\nExported today\n"])
def test_a_title_above_the_header_is_kept_apart(text, title):
    separator = ";" if "spring" in title else ","
    found = text(f"{title}\n{TABLE.replace(',', separator)}", "a.csv")
    assert found.startswith("Price") and found.endswith("\n\n" + ROWS)


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("region,2023,2024\nNorth,5,7\nSouth,1,2", {}, "region: North | 2023: 5 | 2024: 7"),
        ("item;cost\nTea;1,234\nJam;2,500", {}, "item: Tea | cost: 1,234"),
        ("name\nDoe, Jane\nRoe\nPoe", {}, "name: Doe, Jane"),
        ('q,a\nWhy,"One,\ntwo ""three"""', {}, 'q: Why | a: One, two "three"'),
        ("Tea,5\nJam,7", {"columns": ("item", "cost")}, "item: Tea | cost: 5"),
        ("Item,Cost\nTea,5", {"columns": ("item", "cost")}, "item: Tea | cost: 5"),
        ("a,b;c\nd,e;f", {"delimiter": ";"}, "a,b: d,e | c: f"),
    ],
)
def test_first_rows(text, source, options, expected):
    assert text(source, "a.csv", **options).splitlines()[0] == expected


def test_a_long_row_keeps_its_names_in_every_chunk(read):
    chunks = read(f"id,notes\n\nA1,{'Some words here. ' * 200}\n", "a.csv")
    assert len(chunks) > 3
    assert all(chunk.text.startswith("id: A1 | notes: Some") and len(chunk.text) <= 1000 for chunk in chunks)
    assert {chunk.row for chunk in chunks} == {3}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("streamed", [False, True])
def test_json_records(read, monkeypatch, streamed, encoding):
    if streamed:
        monkeypatch.setattr(records, "_STREAMED_FROM", 10)
    source = '{"items": [{"n": "café", "tags": ["x", "y"], "p": {"net": 1.50}}, {"n": null, "ok": true}]}'
    expected = "items.n: café | items.tags: x, y | items.p.net: 1.50\nitems.ok: true"
    assert read(source.encode(encoding), "a.json") == [Chunk(expected, row=1)]


def test_jq_chooses_fields(read):
    lines = '{"id": 1, "x": "no"}\n\n{"id": 12345678901234567891, "x": "no"}\n'
    assert read(lines, "a.jsonl", jq="select(.id > 1) | {id}") == [Chunk("id: 12345678901234567891", row=3)]
    assert read('[{"a": "one"}, {"a": "two"}]', "a.json", jq=".[].a # both") == [Chunk("one\ntwo", row=1)]


@pytest.mark.parametrize(
    "expression",
    [
        'import "data" as $d {search: "FOLDER"}; $d',
        'include "code" {search: "FOLDER"}; secret',
        '"code" | modulemeta',
    ],
)
def test_jq_reads_no_files(read, tmp_path, expression):
    (tmp_path / "data.json").write_text('"secret"')
    (tmp_path / "code.jq").write_text('def secret: "secret";')
    with pytest.raises(DocumentRefused, match="bad_jq") as refusal:
        read("{}", "a.json", jq=expression.replace("FOLDER", str(tmp_path)))
    assert refusal.value.values["cause"].startswith(("syntax error", "modulemeta is not"))


@pytest.mark.parametrize(
    ("source", "encoding"),
    [
        ("导出超过五万行必须异步处理，否则会超时。", "gb18030"),
        ("id,name\n1,张伟\n2,李娜", "gb18030"),
        ("退款需要三天，請聯絡客服，費用五元。", "cp950"),
        ("Отпуск составляет 28 дней.", "cp1251"),
        ("Le café coûte très cher à Noël, et les élèves préfèrent le thé.", "cp1252"),
        ("It’s £5 – really", "cp1252"),
        ("Zażółć gęślą jaźń, proszę o odpowiedź", "cp1250"),
        ("経費は月末までに申請してください。", "cp932"),
        ("Отпуск: 28 дней, 年假", "utf-16"),
        ("Twenty days of leave a year.", "utf-16-be"),
        ("BMW, ID3 and MZ are not pictures.", "utf-8"),
    ],
)
def test_short_files_in_any_encoding(text, source, encoding):
    assert text(source.encode(encoding)) == text(source)


def test_the_encoding_may_show_only_late_in_the_file(text):
    assert text("plain\n" * 100_000 + "Отпуск составляет 28 дней.").endswith("28 дней.")


def test_a_named_encoding_settles_it(text):
    content = "Да".encode("koi8-r")
    assert (
        text(content, encoding="KOI8-R") == text(content, "http://x/", "text/plain; charset=koi8-r") == "Да"
    )
    assert text(b"<meta charset=koi8-r><p>" + content, "a.html") == "Да"
    assert text("<p>Да</p>", "http://x/", "text/html; charset=iso-8859-1") == "Да"


def test_text_is_fit_to_store(text):
    assert text("a\0b \x1b[32mgreen\x1b[0m", encoding="utf-8") == "ab green"
    assert text('["a\\ud800b\\u0000c"]', "a.json") == "abc"


@pytest.mark.parametrize("wrong", ["a.txt", "a.PDF", "a.xls", "a.csv", "a.json", "a.md", "a"])
@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("a.pdf", lambda: pdf("Text.")),
        ("a.docx", lambda: word_xml("<p><r><t>Text.</t></r></p>")),
        ("a.xlsx", lambda: workbook(A=[["a", "b"], [1, 2]])),
        ("a.html", lambda: PAGE),
        ("a.csv", lambda: TABLE),
        ("a.json", lambda: '[{"a": 1}]'),
        ("a.jsonl", lambda: '{"a": 1}\n{"a": 2}'),
        ("a.md", lambda: "# Leave\n\nTwenty days, paid."),
        ("a.txt", lambda: "Well, yes.\nNo, never.\nOh, maybe."),
    ],
)
def test_content_outranks_the_extension(read, name, build, wrong):
    assert read(build(), wrong) == read(build(), name)


@pytest.mark.parametrize(
    ("name", "build", "options", "words"),
    [
        ("a.txt", lambda: "", {}, "empty"),
        ("a.csv", lambda: " \n\n", {}, "empty"),
        ("a.html", lambda: "<html><script>x()</script>", {}, "empty"),
        ("a.pdf", lambda: pdf(""), {}, "empty"),
        ("a.docx", lambda: word(), {}, "empty"),
        ("a.pdf", lambda: pdf(None), {}, "scanned"),
        ("a.pdf", lambda: pdf("x", encrypt="secret"), {}, "encrypted"),
        ("a.docx", lambda: compound({"EncryptedPackage": b"x"}), {}, "encrypted"),
        ("a.pdf", lambda: pdf("x")[:300], {}, "corrupt or cut short: it cannot be read as PDF"),
        ("a.pdf", lambda: bytes(range(256)), {}, "as PDF"),
        ("a.docx", lambda: word("x")[:3000], {}, "as DOCX"),
        ("a.xlsx", lambda: zipped({"xl/workbook.xml": "<"}), {}, "as XLSX"),
        ("a.doc", lambda: OLE, {}, "as DOC"),
        ("a.vsd", lambda: compound({"VisioDocument": b"x"}), {}, "Office file of a kind"),
        ("a.txt", png, {}, "image (PNG)"),
        ("a.txt", lambda: b"OggS\0\2" + bytes(60), {}, "audio (OGG)"),
        ("a.docx", lambda: zipped({"a.txt": "x"}), {}, "archive (ZIP)"),
        ("a.pptx", lambda: zipped({"ppt/presentation.xml": "x"}), {}, "PPTX"),
        ("a.txt", lambda: bytes(range(256)), {}, "binary"),
        ("a.txt", lambda: "年假二十天，不能累积".encode()[:-1], {}, "broken bytes"),
        ("a.txt", lambda: "Größe für alle\n".encode() * 9 + b"caf\xe9\n", {}, "broken bytes"),
        ("a.txt", lambda: "Ærø på Færøerne ÆØÅ".encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
        ("a.txt", lambda: "x", {"encoding": "zip"}, "No encoding is called zip"),
        ("a.csv", lambda: "Tea,5\nJam,7", {}, "--columns"),
        ("a.csv", lambda: "Tea;5,5\nJam;7,25", {}, "--columns"),
        ("a.xlsx", lambda: workbook(A=[["Tea", 5], ["Jam", 7]]), {}, "--columns"),
        ("a.csv", lambda: "Tea,5\nJam,7", {"columns": ("item",)}, "has 2 columns"),
        ("a.csv", lambda: "a,b;c\nd,e;f", {}, "--delimiter"),
        ("a.csv", lambda: TABLE, {"delimiter": "ab"}, "--delimiter"),
        ("a.csv", lambda: 'a,b\n1,2\n3,"4\n5,6\n', {}, "row 3"),
        ("a.jsonl", lambda: '{"a": 1}\n{"a": \n', {}, "line 2"),
        ("a.json", lambda: '{\n"a": 1,\n"b"}', {}, "line 3, column 4"),
        ("a.json", lambda: '{\n "a": [1, 2],\n}', {}, "Remove the one at line 2, column 13"),
        (
            "a.json",
            lambda: "[\n" + f'{{"a":{" " * 100}1}},\n' * 12_000 + "]",
            {},
            "Remove the one at line 12001, column 108",
        ),
        ("a.json", lambda: '{"a": [1, 2', {}, "cut short"),
        ("a.json", lambda: "{}", {"jq": ".a |"}, "jq expression failed"),
        ("a.json", lambda: "{}", {"jq": ".a"}, "chose no text"),
        ("a.json", lambda: "[" * 300 + "]" * 300, {}, "nested"),
        ("a.json", lambda: "[" * 100_000, {}, "nested"),
        ("a.html", lambda: "<div>" * 5000 + "x</div>", {}, "nested"),
        ("a.docx", lambda: word_xml("<sdt>" * 300 + "</sdt>" * 300), {}, "nested"),
    ],
)
def test_refusals_name_their_cause(read, name, build, options, words):
    with pytest.raises(DocumentRefused) as refusal:
        read(build(), name, **options)
    assert words in refusal.value.explain(Words("en"))


@pytest.mark.parametrize(
    ("module", "limit", "build", "reason"),
    [
        (pdf_parser, "MOST_PAGES", lambda: pdf("a", "b", "c"), "too_many_pages"),
        (formats, "LARGEST_UNPACKED", lambda: word_xml(""), "unpacks_too_large"),
        (formats, "MOST_CHARACTERS", lambda: "abc", "too_much_text"),
    ],
)
def test_limits(read, monkeypatch, module, limit, build, reason):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(DocumentRefused, match=reason):
        read(build())


@pytest.mark.parametrize(
    ("name", "start", "item"),
    [
        ("a.txt", "", "Some words.\n"),
        ("a.md", "", "word " * 100 + "\n\n"),
        ("a.csv", "a,b\n", "some words,1\n"),
        ("a.json", "[", json.dumps({"a": "word " * 100}) + ","),
        ("a.jsonl", "", '{"a": "words"}\n'),
    ],
)
def test_a_large_file_is_not_loaded_whole(tmp_path, read, name, start, item):
    read(start + item * 3 + ("1]" if start == "[" else ""), name)  # imports the parser
    path = tmp_path / name
    path.write_text(start + item * (12_000_000 // len(item)))
    tracemalloc.start()
    try:
        next(formats.read_chunks(path, name, ReadOptions(encoding="utf-8")))
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()
