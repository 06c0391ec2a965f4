"""The samples were saved by LibreOffice 7.4 from a DOCX, an XLSX and a PPTX with the content that is checked here."""

import struct
from email.message import EmailMessage
from pathlib import Path

import pytest

from remembot.knowledge.chunks import Chunk, DocumentRefused
from tests.bot.knowledge.files import compound, pdf, png, word, workbook, zipped

SAMPLES = Path(__file__).with_name("samples")
W = 'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def sample(name):
    return (SAMPLES / name).read_bytes()


def docx(body, **parts):
    others = {f"word/{name}.xml": f"<{name} {W}>{inner}</{name}>" for name, inner in parts.items()}
    return zipped({"word/document.xml": f"<document {W}><body>{body}</body></document>"} | others)


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


@pytest.mark.parametrize("kind", ["docx", "odt", "doc", "rtf"])
def test_a_text_reads_as_its_author_sees_it(text, unread, kind):
    found = text(sample(f"rules.{kind}"))
    assert "The limit is 55 euros. Area 10⁶ m² H" in found and "\nTracked nine\n" in found
    assert "1. Stop\n2. Promote\n3. Switch\n- Bullet" in found
    assert "Region: North | Budget Q1: 10 | Actual Q1: 30 | Actual Q2: 40" in found
    assert "SECRET" not in found and "COMMENT" not in found
    assert kind == "doc" or ("Policy TR-7" in found and "Owner: Finance" in found)
    assert unread(sample(f"rules.{kind}")) == ["Pictures and embedded objects were not read (1)."]


@pytest.mark.parametrize("kind", ["ods", "xls"])
def test_a_workbook_reads_as_its_author_sees_it(read, kind):
    budget, other = read(sample(f"budget.{kind}"))
    assert budget.text.splitlines()[2] == (
        "Region: North | Budget Q1: £10.26 | Budget Q2: ¥20,000 | Actual Q1: 7.5% | Actual Q2: 2024-03-01"
    )
    assert budget.text.endswith("office: Porto | headcount: $1,234,567.89") and "Hid" not in budget.text
    assert (budget.section, budget.row, other.text) == ("Budget", 5 if kind == "ods" else None, "a: 1 | b: 2")


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_each_slide_is_a_page(read, unread, kind):
    assert [(chunk.page, chunk.section, chunk.text) for chunk in read(sample(f"talk.{kind}"))[:2]] == [
        (1, "Welcome", "Welcome\n\n- First point\n- Second 10⁶\nSpeaker note"),
        (2, "", "No title here\n\na: 1 | b: 2"),
    ]
    assert "Hidden slides were not read: 4." in unread(sample(f"talk.{kind}"))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if path.suffix != ".rtf"))
def test_a_file_cut_short_is_refused(read, name):
    with pytest.raises(DocumentRefused, match="damaged"):
        read(sample(name)[:2000], name)


def test_words_numbers(read):
    levels = [
        ("decimal", "%1."),
        ("decimal", "%1.%2"),
        ("lowerLetter", "(%3)"),
        ("chineseCounting", "第%4条"),
    ]
    design = "".join(
        f'<lvl ilvl="{n}"><start val="1"/><numFmt val="{kind}"/><lvlText val="{form}"/></lvl>'
        for n, (kind, form) in enumerate(levels)
    )
    numbering = f"""<abstractNum abstractNumId="0">{design}</abstractNum><num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num>"""
    styles = '<style styleId="H"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>'
    heading = f'<p><pPr><pStyle val="H"/></pPr>{run("Terms")}</p>'
    items = "".join(
        f'<p><pPr><numPr><ilvl val="{level}"/><numId val="{key}"/></numPr></pPr>{run("x")}</p>'
        for key, level in [
            (1, 1),
            (1, 2),
            (1, 2),
            (1, 1),
            (1, 2),
            (1, 3),
            (1, 0),
            (1, 1),
            (2, 0),
            (2, 0),
            (0, 0),
        ]
    )
    [chunk] = read(docx(heading + items, numbering=numbering, styles=styles))
    assert chunk.section == "1. Terms"
    assert (
        " ".join(chunk.text.split())
        == "1. Terms 1.1 x (a) x (b) x 1.2 x (a) x 第一条 x 2. x 2.1 x 7. x 8. x x"
    )


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        (run("40", '<rStyle val="Old"/>') + run("55") + run("0", '<strike val="0"/>'), "550"),
        (
            run("10")
            + run("-", '<vertAlign val="superscript"/>')
            + run("3", '<vertAlign val="superscript"/>'),
            "10⁻³",
        ),
        (run("40") + '<r><footnoteReference id="2"/></r>', "40[^1]\n\n[^1]: Not on Sundays."),
        (
            f"<f><num>{run('1')}</num><den>{run('2')}</den></f><sSup><e>{run('x')}</e><sup>{run('2')}</sup></sSup>",
            "1/2x²",
        ),
        ('<r><sym font="Symbol" char="F0A3"/></r>' + run("5"), "≤5"),
        ("<r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>" + run(" Yes"), "☑ Yes"),
        (
            run("Name:")
            + f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('Click')}</sdtContent></sdt>",
            "Name:",
        ),
    ],
)
def test_words_marks(text, inner, expected):
    styles = '<style styleId="Old"><rPr><dstrike/></rPr></style>'
    notes = f'<footnote id="2"><p>{run("Not on Sundays.")}</p></footnote>'
    assert text(docx(f"<p>{inner}</p>", styles=styles, footnotes=notes)) == expected


def test_labels_down_the_side_are_no_header(text):
    assert text(word([["Owner:", "Ana"], ["Team:", "Sales"]])) == "Owner: | Ana\nTeam: | Sales"


def test_a_book_is_read_in_its_own_order(read):
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": """<package><title>Handbook</title><item id="a" href="a%201.xhtml" media-type="application/xhtml+xml"/>
            <item id="z" href="z.xhtml" media-type="application/xhtml+xml"/><item id="s" href="s.css" media-type="text/css"/>
            <itemref idref="z"/><itemref idref="a"/></package>""",
        "b/s.css": ".up { vertical-align: super }",
        "b/a 1.xhtml": "<h1 id='p'>Pay</h1><p>10<span class='up'>3</span> €</p>",
        "b/z.xhtml": "<title>z</title><h1>Leave</h1><p>Twenty days.</p>",
    }
    assert read(zipped(parts)) == [
        Chunk("Leave\n\nTwenty days.", "Handbook", "Leave"),
        Chunk("Pay\n\n10³ €", "Handbook", "Pay"),
    ]
    locked = {"META-INF/encryption.xml": '<encryption><CipherReference URI="b/z.xhtml"/></encryption>'}
    with pytest.raises(DocumentRefused, match="encrypted"):
        read(zipped(parts | locked))


def mail(subject, body, **attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "José <jose@example.com>"
    message.set_content(body, cte="base64")
    for name, content in attachments.items():
        kind = (
            {}
            if isinstance(content, EmailMessage)
            else {"maintype": "application", "subtype": "octet-stream"}
        )
        message.add_attachment(content, filename=name, **kind)
    return message


def test_mail_is_read_with_its_attachments(read, unread):
    inner = mail(
        "Earlier", "See the list.", prices=workbook(Spring=[["item", "cost"], ["Tea", 5]]), photo=png()
    )
    content = bytes(
        mail("Olá", "The code is 4817.", lease=pdf("Lease.", None), broken=pdf("x")[:300], forwarded=inner)
    )
    assert [
        (chunk.title, chunk.section, chunk.page, chunk.text.splitlines()[-1]) for chunk in read(content)
    ] == [
        ("Olá", "", None, "The code is 4817."),
        ("Olá", "lease", 1, "Lease."),
        ("Olá", "forwarded", None, "See the list."),
        ("Olá", "forwarded > prices > Spring", None, "item: Tea | cost: 5"),
    ]
    assert [line[:40] for line in unread(content)] == [
        "lease: Scanned pages were not read, beca",
        "broken: The file is corrupt or cut short",
        "forwarded > photo: This is an image (PNG",
    ]


def test_a_mailbox_and_the_shown_alternative(read):
    first = mail("Meals", "4055")
    first.add_alternative("<p><s>40</s>55", subtype="html")
    mislabelled = (
        b"Subject: Leave\nContent-Type: text/plain; charset=gb2312\n\n" + "朱镕基的年假是二十天".encode("gbk")
    )
    content = b"".join(
        b"From a@b Mon Mar  4 10:00:00 2024\n%b\n\n" % each for each in (bytes(first), mislabelled)
    )
    assert [(chunk.section, chunk.text.splitlines()[-1]) for chunk in read(content)] == [
        ("Meals", "55"),
        ("Leave", "朱镕基的年假是二十天"),
    ]


def test_a_memo_is_not_mail(text):
    memo = "From: Ana\nTo: Staff\nRoom: 4\n\nWe meet at nine."
    assert text(memo, "memo.txt") == memo


def test_outlooks_mail(read):
    def streams(folder, header, fixed, **values):
        found = {f"{folder}__substg1.0_{tag[1:]}": value for tag, value in values.items()}
        listed = fixed + [(int(tag[1:], 16), len(value)) for tag, value in values.items()]
        return found | {
            f"{folder}__properties_version1.0": header
            + b"".join(struct.pack("<IIQ", tag, 6, n) for tag, n in listed)
        }

    def wide(text):
        return text.encode("utf-16-le")

    message = streams(
        "", struct.pack("<8x4I8x", 0, 1, 0, 1), [], x0037001F=wide("Door"), x1000001F=wide("It is 4817.")
    )
    attached = streams(
        "__attach_version1.0_#00000000/",
        bytes(8),
        [(0x37050003, 1)],
        x3707001F=wide("a.csv"),
        x37010102=b"a,b\nx,1",
    )
    assert read(compound(message | attached)) == [
        Chunk("Subject: Door\n\nIt is 4817.", "Door"),
        Chunk("a: x | b: 1", "Door", "a.csv", row=2),
    ]
