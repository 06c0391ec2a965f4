import pytest
from reportlab.platypus import Paragraph, Table

from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.reading import open_reader
from remembot.knowledge.reading import tesseract as ocr
from remembot.knowledge.reading.tesseract import Tesseract, find_tesseract
from tests.bot.knowledge.files import drawn, needs_tesseract, scan

LIMITS = [
    ["City", "Hotel", "Meals", "Taxi"],
    ["Porto", 120, 40, 15],
    ["Lisbon", "", 45, ""],
    ["Faro", 90, "", 10],
]
ROWS = [
    "City: Porto | Hotel: 120 | Meals: 40 | Taxi: 15",
    "City: Lisbon | Meals: 45",
    "City: Faro | Hotel: 90 | Taxi: 10",
]
ALL = (0, 0), (-1, -1)
GRID = "GRID", *ALL, 0.5, "black"


def table(rows, *style, turned=False):
    def page(canvas):
        if turned:
            canvas.rotate(90)
            canvas.translate(0, -800)
        laid = Table(rows, 90, style=style)
        laid.drawOn(canvas, 50, 700 - laid.wrapOn(canvas, 500, 500)[1])

    return page


def typed(text):
    return lambda canvas: canvas.drawString(50, 100, text)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "style",
    [
        [GRID],
        [("INNERGRID", *ALL, 0.5, "black")],
        [
            ("LINEBEFORE", *ALL, 0.5, "black"),
            ("BOX", *ALL, 0.5, "black"),
            ("LINEBELOW", (0, 0), (-1, 0), 1, "black"),
        ],
        [("LINEBELOW", *ALL, 0.5, "black"), ("ALIGN", *ALL, "CENTER")],
        [("ALIGN", (1, 1), (-1, -1), "RIGHT")],
        [],
    ],
)
def test_a_table_with_blanks_keeps_its_columns(text, style, turned):
    assert text(drawn(table(LIMITS, *style, turned=turned))).splitlines() == ROWS


@pytest.mark.parametrize("style", [[GRID], []])
def test_a_table_goes_on_overleaf(text, style):
    more = [["Braga", "", 30, 5], ["Tomar", 70, 25, ""]]
    assert text(drawn(table(LIMITS, *style), table(more, *style))).splitlines()[-2:] == [
        "City: Braga | Meals: 30 | Taxi: 5",
        "City: Tomar | Hotel: 70 | Meals: 25",
    ]


@pytest.mark.parametrize("style", [[GRID], []])
def test_grouped_columns_and_wrapped_cells(text, style):
    rows = [["Zone", "Plan", "", "Real", ""], ["", "Q1", "Q2", "Q1", "Q2"], ["West", 5, 6, 7, 8]]
    rows.append([Paragraph("East side of the long valley"), 1, "", 3, 4])
    spans = ("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("VALIGN", *ALL, "TOP")
    last = text(drawn(table(rows, *style, *spans))).splitlines()[-1]
    assert last == "Zone: East side of the long valley | Plan Q1: 1 | Real Q1: 3 | Real Q2: 4"


def test_columns_of_prose_and_a_chart_are_no_tables(text):
    def page(canvas):
        for column in range(3):
            for line in range(4):
                canvas.drawString(50 + 170 * column, 700 - 14 * line, f"Line {line} of column {column}")
        canvas.grid(range(50, 400, 50), range(100, 400, 50))
        canvas.drawString(110, 196, "Peak")

    assert text(drawn(page)).splitlines() == [f"Line {n % 4} of column {n // 4}" for n in range(12)] + [
        "Peak"
    ]


def test_struck_and_raised_text(text):
    def page(canvas):
        line = Paragraph("Now <strike>40</strike>55, <u>up</u> to 10<super>6</super> in all")
        line.wrapOn(canvas, 400, 50)
        line.drawOn(canvas, 50, 700)

    assert text(drawn(page)) == "Now 55, up to 10⁶ in all"


def test_a_forms_values_stand_by_their_labels(text):
    def page(canvas):
        form = canvas.acroForm
        for x, y, label in (
            (50, 700, "Name:"),
            (300, 700, "Age:"),
            (50, 650, "City"),
            (70, 550, "Yes"),
            (170, 550, "No"),
        ):
            canvas.drawString(x, y, label)
        for x, y, name, value in (
            (340, 695, "a", "41"),
            (100, 695, "b", "Ana"),
            (50, 625, "c", "Faro"),
            (50, 300, "Code", "7"),
        ):
            form.textfield(value, name=name, x=x, y=y, height=18)
        form.textfield("hunter2", name="d", x=50, y=200, fieldFlags="password")
        form.checkbox(name="e", x=50, y=547, size=14)
        form.checkbox(True, name="f", x=150, y=547, size=14)

    assert text(drawn(page)).splitlines() == ["Name: Ana Age: 41", "City Faro", "☐ Yes ☑ No", "Code: 7"]


def with_letters(codes, drawn_order):
    """A PDF whose font says that its glyphs A, B, C and so on are these letters."""
    pairs = " ".join(
        f"<{65 + place:x}> <{letters.encode('utf-16-be').hex()}>" for place, letters in enumerate(codes)
    )
    letters = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar endcmap"
    page = f"BT/F 12 Tf 50 700 Td({drawn_order})Tj ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 5 0 R>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F{font}>>>>/Contents 4 0 R>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in (page, letters)),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


@pytest.mark.parametrize(
    ("glyphs", "expected"),
    [
        (["م", "لا", "س"], "سلام"),
        (["\ufee1", "\ufefc", "\ufeb3"], "سلام"),
        (["م", "ل", "ا", "س"], "سالم"),
        (["لله", "ا"], "الله"),
    ],
)
def test_arabic_letters_keep_their_order(text, glyphs, expected):
    assert text(with_letters(glyphs, "ABCD"[: len(glyphs)])) == expected


@pytest.mark.parametrize("brackets", ["()", ")("])
def test_brackets_in_arabic_open_before_they_close(text, brackets):
    assert text(with_letters([brackets[0], "ب", brackets[1], " ", "م", "س"], "ABBCDEF")) == "سم (بب)"


def test_without_tesseract_scanned_pages_are_named(text, unread):
    content = drawn(typed("Lease."), scan("a"), scan("b"), typed("Annex."), scan("c"))
    assert text(content) == "Lease.\nAnnex."
    assert unread(content) == ["Scanned pages were not read, because tesseract is not installed: 2–3, 5."]


@needs_tesseract
async def test_scanned_pages_are_read_whichever_way_up(tmp_path):
    lines = "The door code of the Lisbon office is 4817.\nIt changes on the first day of each month."
    (path := tmp_path / "a.pdf").write_bytes(drawn(typed("Lease."), scan(lines), scan(lines, turn=180)))
    async with open_reader(ocr_languages="eng") as reader:
        *chunks, note = [part async for part in reader.read(path, "a.pdf", ReadOptions())]
    assert [(chunk.page, chunk.text) for chunk in chunks] == [(1, "Lease."), (2, lines), (3, lines)]
    assert (note.reason, note.values) == ("unread.by_ocr", {"pages": "2–3"})


@needs_tesseract
def test_scans_that_cannot_be_read_are_named(read, unread, monkeypatch):
    with pytest.raises(DocumentRefused, match="illegible"):
        read(drawn(scan("Door code")), tesseract=Tesseract(find_tesseract(), "klingon"))
    monkeypatch.setattr(ocr, "OCR_SECONDS", 1e-9)
    spent = []
    content = drawn(scan("The door code"), scan("Later"))
    assert unread(content, tesseract=Tesseract(find_tesseract(), "eng", spent.append))[1].endswith(
        "ran out: 2."
    )
    assert len(spent) == 1
