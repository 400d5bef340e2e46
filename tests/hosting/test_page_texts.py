import re
from pathlib import Path

from backend.core.texts import CATALOGUE
from cowork_app.hosting.plugin import CoworkPlugin

CHECKOUT = Path(__file__).parents[2]
WIDGETS = list(CHECKOUT.glob("assets/widgets/*"))


def test_every_text_that_a_widget_names_is_sent_to_the_browser():
    [(_, sent)] = CoworkPlugin().get_static_assets()
    sections = "|".join({key.partition(".")[0] for key in CATALOGUE})
    named = {key for path in WIDGETS for key in re.findall(rf'"((?:{sections})\.\w+)"', path.read_text("utf-8"))}
    assert len(named) > 20
    assert [key for key in named if f'"{key}"' not in sent] == []


def test_no_page_has_chinese_of_its_own():
    sources = [*CHECKOUT.glob("cowork_app/pages/*.py"), *CHECKOUT.glob("cowork_app/components/*.py"), *WIDGETS]
    quoted = [
        text
        for path in sources
        for text in re.findall(r'(?<!")"([^"\n]*[\u4e00-\u9fff][^"\n]*)"(?!")', path.read_text("utf-8"))
    ]
    assert quoted == ["繁體中文"]  # a language is named in itself
