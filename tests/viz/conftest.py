import shutil
import sys
import xml.etree.ElementTree as ET
from types import SimpleNamespace

import pytest
from support import need

import micrograd_digits as md
from micrograd_digits.viz.rendering import NoRenderer, to_svg


@pytest.fixture(scope="session")
def renderer():
    try:
        return to_svg(md.draw_dot(md.Value(1)))
    except NoRenderer:
        return need(None, "Graphviz")


@pytest.fixture(scope="session")
def read(renderer):
    """A Digraph as a reader sees it, taken from its SVG."""

    def read(digraph):
        svg = ET.fromstring(to_svg(digraph))
        nodes, edges = {}, []
        for group in svg.iterfind(".//{*}g[@class]"):
            texts = [(t.text or "").replace("\xa0", " ") for t in group.iterfind("{*}text")]
            part = SimpleNamespace(texts=texts, shape=group[0].tag.split("}")[1], **group[0].attrib)
            if group.get("class") == "node":
                nodes[group.get("id")] = part
            elif group.get("class") == "edge":
                edges.append((group.get("id").split("-"), part))

        def node(text):
            [found] = [n for n in nodes.values() if text in n.texts]
            return found

        def leaving(text):
            return [edge for ends, edge in edges if nodes.get(ends[0]) is node(text)]

        return SimpleNamespace(
            nodes=nodes,
            edges=edges,
            node=node,
            leaving=leaving,
            texts=[t.text for t in svg.iterfind(".//{*}text")],
            width=float(svg.get("viewBox").split()[2]),
        )

    return read


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


@pytest.fixture(scope="module")
def browser():
    chromium = need(shutil.which("chromium"), "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page logs an error or asks for anything else."""
    faults, context = [], browser.new_context(offline=True)

    def visit(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 720})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url == path.as_uri() or faults.append(r.url))
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert faults == []
