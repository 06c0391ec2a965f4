import pytest

from remembot_adapters.shared.tables import lay_out_tables


def test_a_narrow_table_becomes_a_grid():
    table = "Stock:\n\n| Fruit | n |\n|---|--:|\n| fig | 12 |\n| banana | 3 |\n\nDone."
    assert (
        lay_out_tables(table) == "Stock:\n\n```\nFruit   n\n------  --\nfig     12\nbanana  3\n```\n\nDone."
    )


def test_any_other_table_becomes_lists_and_keeps_surplus_cells():
    table = (
        "> | 名字 | Notes |\n> |---|---|\n> | 小明 | `a\\|b` | extra |\n> | **Bo** | [x](https://x.test) |"
    )
    assert lay_out_tables(table).split("\n") == [
        "> **名字: 小明**",
        "> - Notes: `a|b`",
        "> - extra",
        "> ",
        "> 名字: **Bo**",
        "> - Notes: [x](https://x.test)",
    ]


@pytest.mark.parametrize("text", ["```\n| a | b |\n|---|---|\n| 1 | 2 |\n```", "a | b", "| a | b |\n|--"])
def test_what_is_not_a_table_is_left_alone(text):
    assert lay_out_tables(text) == text


def test_headings_too_long_to_repeat_are_given_once():
    heading = "word " * 100 + "end"
    table = f"| Name | {heading} |\n|---|---|\n" + "| Bo | 1 |\n" * 20
    assert lay_out_tables(table).splitlines() == [f"**Name · {heading}**", *["- Bo · 1"] * 20]


def test_ordinary_headings_stand_beside_every_cell():
    table = (
        "| Firm | Number of employees | Annual revenue in dollars |\n|-|-|-|\n" + "| Acme | 12 | 9 |\n" * 40
    )
    assert lay_out_tables(table).count("- Annual revenue in dollars: 9") == 40
