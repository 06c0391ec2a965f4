import datetime

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from remembot.knowledge.reading.office.number_formats import shown
from tests.bot.knowledge.files import saved, word

FIRST = "product,price\nDesk,300\nChair,120\n"


def sheet(rows, merged=(), bold=()):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for cell in (cell for number in bold for cell in sheet[number]):
        cell.font = Font(bold=True)
    return sheet


@pytest.mark.parametrize(
    ("source", "last"),
    [
        (FIRST + "\noffice,headcount\nLisbon,42", "office: Lisbon | headcount: 42"),
        (FIRST + "\nStaff\n\noffice,head\nLisbon,Ana", "office: Lisbon | head: Ana"),
        (FIRST + "\nregion,2023,2024\nNorth,5,7", "region: North | 2023: 5 | 2024: 7"),
        (FIRST + "\nLamp,n/a\nBed,500", "product: Bed | price: 500"),
        (f"```csv\n{FIRST}```\n", "product: Chair | price: 120"),
        (FIRST + "\nTotal,420", "product: Total | price: 420"),
        (FIRST + "\nPrices include tax.", "Prices include tax."),
        ("Author,Ana\nStatus,draft\n\nitem,net,tax\nTea,5,1", "item: Tea | net: 5 | tax: 1"),
        ("item,cost,,office,staff\nTea,5,,Faro,3\nJam,7,,Porto,4", "office: Porto | staff: 4"),
        ("item,Q1,,Q2,Q3\nTea,5,,6,7", "item: Tea | Q1: 5 | Q2: 6 | Q3: 7"),
        (
            "Region,Plan,,Real,\n,Q1,Q2,Q1,Q2\nNorth,1,2,3,4",
            "Region: North | Plan Q1: 1 | Plan Q2: 2 | Real Q1: 3 | Real Q2: 4",
        ),
        (
            ",Plan,,Real,\nRegion,Q1,Q2,Q1,Q2\nNorth,1,2,3,4",
            "Region: North | Plan Q1: 1 | Plan Q2: 2 | Real Q1: 3 | Real Q2: 4",
        ),
        ("part,mass,length\n,kg,mm\nBolt,2,40", "part: Bolt | mass (kg): 2 | length (mm): 40"),
        ("part,mass,speed\nunit,[kg],m/s\nBolt,2,40", "part: Bolt | mass (kg): 2 | speed (m/s): 40"),
        ("time,depth\nUTC,fathoms\n2024-03-01,40", "time (UTC): 2024-03-01 | depth (fathoms): 40"),
        ("name,maths,art\nAna,absent,absent\nBen,7,9", "name: Ben | maths: 7 | art: 9"),
        ("name,role,\nAna,cook,new\nBen,clerk,old", "name: Ben | role: clerk | old"),
    ],
)
def test_each_row_has_its_own_columns_names(text, source, last):
    assert text(source, "a.csv", delimiter=",").splitlines()[-1] == last


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (["Total", 300, 120], "Region: Total | Sales: 300 | Cost: 120"),
        (["Total", 2000, 1950], "Region: Total | Sales: 2000 | Cost: 1950"),
        ([None, 300, 120], "Sales: 300 | Cost: 120"),
        (["Total", 300, 120, "draft"], "Region: Total | Sales: 300 | Cost: 120 | draft"),
        (["Europe"], "Region: Europe"),
    ],
)
def test_a_bold_record_under_the_header_is_a_record(text, second, expected):
    rows = [["Region", "Sales", "Cost"], second, ["North", 100, 50], ["South", 200, 70]]
    assert text(saved(sheet(rows, bold=[1, 2]).parent.save)).splitlines()[:2] == [
        expected,
        "Region: North | Sales: 100 | Cost: 50",
    ]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (["name", "net", "gross"], "Region name: North | Sales net: 100 | Cost gross: 50"),
        ([None, 2023, 2024], "Region: North | Sales 2023: 100 | Cost 2024: 50"),
        (["unit", "EUR", "USD"], "Region: North | Sales (EUR): 100 | Cost (USD): 50"),
    ],
)
def test_a_bold_header_may_have_two_lines(text, second, expected):
    rows = [["Region", "Sales", "Cost"], second, ["North", 100, 50]]
    assert text(saved(sheet(rows, bold=[1, 2]).parent.save)) == expected


@pytest.mark.parametrize("stand_in", ["TBC", "POA", "TBA", "(pending)", "A"])
@pytest.mark.parametrize("other", ["Gadget", "AB100"])
def test_a_first_record_without_its_number_gives_no_units(text, stand_in, other):
    assert text(f"item,price\nWidget,{stand_in}\n{other},5", "a.csv").splitlines() == [
        f"item: Widget | price: {stand_in}",
        f"item: {other} | price: 5",
    ]


@pytest.mark.parametrize("names", ["name,score,city", "Name,Score,City"])
@pytest.mark.parametrize("record", ["Cai,absent,Rome", "Cai,TBC,Oslo", "Cai,absent,Rome,sick"])
def test_a_record_after_an_empty_row_is_no_header(text, names, record):
    found = text(f"{names}\nAna,5,Porto\nBo,6,Oslo\n\n{record}\nDi,7,Bern\nEd,8,Riga", "a.csv").lower()
    assert "name: cai | score: " in found and "name: di | score: 7 | city: bern" in found


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("Cai,Absent\nDi,7", "Cai | Absent\nDi | 7"),
        ("Office,Staff\nFaro,7", "Office | Staff\nFaro | 7"),
        ("Offices\nOffice,Staff\nFaro,7", "Office: Faro | Staff: 7"),
        ("Name,Age\nDi,7", "Name: Di | Age: 7"),
        ("Cai,Absent\nDi,7\n\nName,Score\nEd,8", "Di | 7\nName: Ed | Score: 8"),
    ],
)
def test_rows_that_may_belong_to_either_header_get_no_names(text, rest, expected):
    found = text(f"Name,Score\nAna,5\nBo,6\n\n{rest}", "a.csv")
    assert found.startswith("Name: Ana | Score: 5") and found.endswith(expected)


@pytest.mark.parametrize("remark", ["", "late", "3"])
def test_an_unnamed_column_makes_no_second_header_row(text, remark):
    found = text(f"Name,Score,\nAna,absent,sick\nBo,5,{remark}\nCy,7,", "a.csv").splitlines()
    assert (found[0], found[-1]) == ("Name: Ana | Score: absent | sick", "Name: Cy | Score: 7")


@pytest.mark.parametrize("save", [word, lambda rows: saved(sheet(rows).parent.save)], ids=["docx", "xlsx"])
class TestTwoColumns:
    @pytest.mark.parametrize(
        "rows",
        [
            [["Tenant", "Ana"], ["From", "2024-03-01"], ["Rent", "950"]],
            [["Tenant:", "Ana"], ["Rent:", "950"]],
        ],
    )
    def test_labels_keep_their_values(self, text, save, rows):
        assert text(save(rows)).splitlines() == [" | ".join(row) for row in rows]

    @pytest.mark.parametrize(
        "rows",
        [
            [["Item", "Unit price"], ["Desk", "300"]],
            [["Item", "Price"], ["Lamp", "TBC"], ["Desk", "300"]],
            [["Item", "Unit Price"], *([f"Desk {letter}", "300"] for letter in "ABCDEFGHI")],
        ],
    )
    def test_a_list_keeps_its_header(self, text, save, rows):
        assert text(save(rows)).endswith(f"{rows[0][1]}: 300")


@pytest.mark.parametrize(
    "rows",
    [
        [["Tenant", "Ana Diaz"], ["Rent", "950"], ["Deposit", "1900"]],
        [["Address", "12 High Street"], ["Rent", "950"]],
        [["Tenant", "Ana"], ["City", "Porto"], ["Rent", "950"]],
    ],
)
def test_in_a_document_what_may_be_a_form_is_one(text, rows):
    assert text(word(rows)).splitlines() == [" | ".join(row) for row in rows]


@pytest.mark.parametrize("rows", ["Desk,300", "Lamp,Free\nDesk,300"])
def test_in_a_sheet_it_is_a_list(text, rows):
    assert text(f"Item,Unit Price\n{rows}", "a.csv").endswith("Item: Desk | Unit Price: 300")


def test_bold_labels_down_the_side_of_a_sheet(text):
    made = sheet([[None, "Tenant", "Ana"], [None, "Rent", 950]])
    made["B1"].font = made["B2"].font = Font(bold=True)
    assert text(saved(made.parent.save)) == "Tenant | Ana\nRent | 950"


@pytest.mark.parametrize(("minutes", "expected"), [(-90, "-1:30:00"), (-5, "-0:05:00"), (1530, "25:30:00")])
def test_durations(text, minutes, expected):
    made = sheet([["who", "overtime"], ["Ana", datetime.timedelta(minutes=minutes)]])
    made["B2"].number_format = "[h]:mm"
    assert text(saved(made.parent.save)) == f"who: Ana | overtime: {expected}"


def test_merged_cells(text):
    rows = [
        ["Plan"],
        ["Zone", "City", "Hotel"],
        [None, None, 2024, 2025],
        ["North", "Porto", 1, 2],
        [None, "Braga", 3],
    ]
    book = sheet(rows, ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5", "C5:D5"]).parent
    assert text(saved(book.save)).splitlines() == [
        "Plan",
        "",
        "Zone: North | City: Porto | Hotel 2024: 1 | Hotel 2025: 2",
        "Zone: North | City: Braga | Hotel 2024: 3 | Hotel 2025: 3",
    ]


def test_bold_tells_a_second_table_of_words(text):
    rows = [
        ["team", "lead"],
        ["Sales", "Ana"],
        [],
        ["room", "floor"],
        ["Blue", "top"],
        [],
        ["Red", "low"],
        ["Tan", "mid"],
    ]
    assert text(saved(sheet(rows, bold=[1, 4]).parent.save)).splitlines() == [
        "team: Sales | lead: Ana",
        "room: Blue | floor: top",
        "room: Red | floor: low",
        "room: Tan | floor: mid",
    ]


def test_what_a_sheet_does_not_show_is_left_out_and_named(text, unread):
    made = sheet(
        [["name", "pay", "due"], ["Ana", 900, "=1+1"], ["Ben", 800, 5], ["Cai", 700, 6], ["Dev", 1, 7]]
    )
    made.column_dimensions["B"].hidden = made.row_dimensions[3].hidden = True
    made.row_dimensions.group(4, hidden=True)
    made["C5"].font = Font(strike=True)
    made.parent.create_sheet().append(["salaries"])
    made.parent.worksheets[1].sheet_state = "hidden"
    content = saved(made.parent.save)
    assert text(content) == "name: Ana\nname: Cai | due: 6\nname: Dev"
    assert [line.split()[:2] for line in unread(content)] == [
        ["Hidden", "sheets"],
        ["Hidden", "rows"],
        ["Formulas", "with"],
    ]


def test_text_and_dates_in_cells(text):
    parts = (
        TextBlock(InlineFont(strike=True), "40"),
        "55 m",
        TextBlock(InlineFont(vertAlign="superscript"), "2"),
    )
    made = sheet([["area", "month"], [CellRichText(*parts), datetime.date(2024, 3, 1)]])
    made["B2"].number_format = "mmm-yy"
    assert text(saved(made.parent.save)) == "area: 55 m² | month: 2024-03"


@pytest.mark.parametrize(
    ("number", "code", "expected"),
    [
        (20000, "[$¥-411]#,##0", "¥20,000"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,234.50)"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$0.00"),
        (-5, "0;[Red]0", "-5"),
        (2.675, "#,##0.00\\ [$€-407]", "2.68 €"),
        (12, '0 "kg"', "12 kg"),
        (12.5, 'General" h"', "12.5 h"),
        (1250000, '0.0,,"M"', "1.3M"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (0.5, "#.##", "0.5"),
        (0.075, "0.0%", "7.5%"),
        (1.5, "# ?/?", "1.5"),
        (1.25, "# ?/16", "1.25"),
        (12300, "0.00E+00", "12300"),
        (12345678901234567, "@", "12345678901234567"),
    ],
)
def test_numbers_are_written_as_shown(number, code, expected):
    assert shown(number, code) == expected
