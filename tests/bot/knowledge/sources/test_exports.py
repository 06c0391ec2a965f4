"""Notion's and Confluence's exports, and other ZIPs."""

import gc
import io
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZIP_DEFLATED, ZipFile

from remembot.knowledge.sources import exports
from remembot.knowledge.sources.confluence.exported import Entities
from remembot.knowledge.sources.confluence.storage import as_html

A, B, C = "a" * 32, "b" * 32, "c" * 32


def zipped(files):
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def entity(kind, id, **properties):
    """A number refers to another object."""
    values = {
        name: f'<id name="id">{value}</id>\n' if isinstance(value, int) else f"<![CDATA[{value}]]>"
        for name, value in properties.items()
    }
    inner = "".join(f'<property name="{name}">{value}</property>\n' for name, value in values.items())
    return f'<object class="{kind}" package="com.atlassian"><id name="id">{id}</id>\n{inner}</object>\n'


def page(id, title, body="<p>quindrel</p>", **properties):
    properties = {"contentStatus": "current", "space": 99} | properties
    return entity("BodyContent", 100 + id, body=body, content=id) + entity(
        "Page", id, title=title, **properties
    )


def xml_export(*objects):
    entities = (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<hibernate-generic>{"".join(objects)}</hibernate-generic>'
    )
    return zipped(
        {"entities.xml": entities, "exportDescriptor.properties": "spaceKey=TEAM", "attachments/1/2/1": "x"}
    )


async def test_a_notion_export_is_named_and_linked_by_its_pages_and_follows_a_new_one(operator, tmp_path):
    def export(number, files):
        top = f"Export-{str(number) * 8}-1111-2222-3333-444444444444"
        part = zipped({f"{top}/{name}": content for name, content in files.items()})
        (tmp_path / "notion.zip").write_bytes(zipped({f"{top}-Part-1.zip": part}))

    files = {
        f"Wiki {A}.md": "# Wiki\n\nWelcome.",
        f"Wiki {A}/Congés {B}.md": "# Congés\n\n28 days.",
        f"Wiki {A}/Doors {C}.csv": "\ufeffOffice,Code\nLisbon,4817\n",
        f"Wiki {A}/Doors {C}_all.csv": "\ufeffOffice,Code\nLisbon,4817\nPorto,2290\n",
        f"Wiki {A}/logo.png": b"\x89PNG",
    }
    export(1, files)
    await operator.add(tmp_path / "notion.zip")
    assert await operator.links() == {
        "Wiki.md": f"https://www.notion.so/{A}",
        "Wiki/Congés.md": f"https://www.notion.so/{B}",
        "Wiki/Doors.csv": f"https://www.notion.so/{C}",
    }
    assert "Office: Porto | Code: 2290" in await operator.text()

    del files[f"Wiki {A}/Congés {B}.md"]
    export(2, files | {f"Wiki {A}.md": "# Wiki\n\nHello."})
    assert await operator.sync() == {"Wiki.md": "replaced", "Congés.md": "removed"}
    (tmp_path / "notion.zip").write_bytes((tmp_path / "notion.zip").read_bytes()[:200])
    assert await operator.sync() == {"notion.zip": "damaged"}
    (tmp_path / "notion.zip").unlink()
    assert await operator.sync() == {} and await operator.sources() == [("export", 2)]


async def test_a_confluence_xml_export_gives_only_current_open_pages(operator, bot, tmp_path):
    code = "<ac:plain-text-body><![CDATA[a < b]] ></ac:plain-text-body><p>Paste\x02d.</p>"
    (path := tmp_path / "space.zip").write_bytes(
        xml_export(
            page(1, "Home", code),
            page(2, "Home", originalVersion=1),
            page(3, "Draft", contentStatus="draft"),
            page(4, "Trashed", contentStatus="deleted"),
            page(5, "quindrel rises", parent=6),
            page(6, "quindrel pay", parent=1),
            page(7, "Doors", "<p>4817</p>", parent=1),
            entity("ContentPermissionSet", 50, type="View", owningContent=6),
            entity("ContentPermissionSet", 51, type="Edit", owningContent=7),
        )
    )
    assert await operator.add(path) == {
        "Home": "added",
        "Doors": "added",
        "page 5": "noted",
        "page 6": "noted",
    }
    assert "a < b\n\nPasted." in await operator.text() and await bot.tables_holding("quindrel") == []
    path.write_bytes(xml_export(page(1, "Home"), page(2, "Diary", space=98)))
    assert await operator.sync() == {"space.zip": "export_many_spaces"}


def test_a_confluence_xml_export_may_be_read_by_another_thread_for_each_page():
    xml = f"<hibernate-generic>{page(1, 'Home')}{page(2, 'Doors')}</hibernate-generic>".encode()
    entities = Entities(lambda: io.BytesIO(xml))
    entities.survey()
    bodies, read = entities.bodies(), []
    for _ in range(3):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(as_html, "Earlier work", "<p>on this thread</p>").result()
            read.append(thread.submit(next, bodies, [None]).result()[0])
    gc.collect()  # a parser that is tied to a thread ends the process here
    assert read == ["1", "2", None]


async def test_a_confluence_html_export_gives_its_pages_without_their_frames(operator, tmp_path):
    html = """<!DOCTYPE html><html><head><title>Team : Doors : Café</title></head><body>
        <ol id="breadcrumbs"><li><a href="index.html">Team</a></li></ol>
        <div class="page-metadata">Created by Ana</div>
        <div id="main-content" class="wiki-content group"><p>The code is 4817.</p></div>
        <section class="footer-body">Document generated by Confluence</section></body></html>"""
    files = {
        "index.html": html,
        "Doors_12.html": html,
        "styles/site.css": "p {}",
        "attachments/12/13.txt": "x",
    }
    (path := tmp_path / "space.zip").write_bytes(zipped({f"TEAM/{name}": it for name, it in files.items()}))
    assert await operator.add(path) == {"Doors : Café": "added"}
    assert await operator.text() == "Doors : Café\n\nThe code is 4817."
    site = {"index.html": "<p>Our site.", "styles/site.css": "p {}", "guides/a.md": "A guide."}
    (path := tmp_path / "site.zip").write_bytes(zipped(site))
    assert await operator.add(path) == {"index.html": "added", "a.md": "added"}


async def test_any_other_zip_is_read_like_a_folder_within_limits(operator, tmp_path, monkeypatch):
    files = {
        "docs/menuXX.txt": "Tea.",
        "empty.txt": "",
        "__MACOSX/docs/._menu.txt": "x",
        "../out.txt": "Out.",
    }
    # As macOS writes a name: in UTF-8, without the flag that says so.
    (path := tmp_path / "Docs.ZIP").write_bytes(zipped(files).replace(b"menuXX", "menué".encode()))
    assert await operator.add(path) == {"menué.txt": "added", "empty.txt": "no_text"}
    monkeypatch.setattr(exports, "MOST_FILES", 3)
    assert await operator.add(path) == {"Docs.ZIP": "export_too_large"}
    path.write_bytes(zipped({"logo.png": "x"}))
    assert await operator.sync() == {"Docs.ZIP": "export_empty"}
    assert await operator.names() == ["docs/menué.txt"]
