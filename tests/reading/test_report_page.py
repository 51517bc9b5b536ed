"""`explain` as a web page."""

import re
from html.parser import HTMLParser

import pytest

from .builder import columns
from .checks import scan

MARKUP = "</code></pre><script>alert(1)</script><img src=x>&lt;"


class Page(HTMLParser):
    def __init__(self, report):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(report._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def table(create):
    table = create(columns(**{"x": "int", MARKUP: "string"}))
    table.commit(*(table.data(**{"x": [x], MARKUP: ["a"]}) for x in range(4)))
    return table


def test_the_page_draws_the_funnel(table):
    page = Page(scan(table, "x = 1").explain())
    bars = [attributes["style"] for _, attributes in page.tags if "style" in attributes]
    assert bars[:3] == ["width: 100.0%", "width: 25.0%", "width: 25.0%"]
    assert "1 of 4 cut 3 by metrics" in page.text


def test_text_stays_text(table):
    table.commit(table.data(x=[9]) | {"file_path": f"{table.location}/{MARKUP}.parquet"})
    page = Page(scan(table, f"""x = 9 AND "{MARKUP}" != '{MARKUP}'""").explain())
    assert {tag for tag, _ in page.tags} == {"meta", "title", "style", "div", "span", "code", "pre", "b", "br"}
    for shown in f"'{MARKUP}'", f'table by "{MARKUP}"', f"x, {MARKUP}":
        assert shown in page.text


def test_the_styles_stay_in_the_report(table):
    style = re.search("<style>(.*)</style>", scan(table).explain(analyze=True)._repr_html_(), re.DOTALL)[1]
    selectors = [one for many in re.findall(r"([^\n{}]*)\{", style) for one in many.split(",")]
    assert selectors
    assert all(".icesift-report" in selector for selector in selectors)


def test_a_description_is_shown_as_text(table):
    assert table.open().describe()._repr_html_() is None
