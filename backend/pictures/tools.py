"""An agent's tool for charts."""

import asyncio
import re
from typing import Annotated, Self

from pydantic import Field, FiniteFloat, StringConstraints, model_validator

from backend.accounts.tables import Person
from backend.conversations.outputs import add_item_output
from backend.conversations.workplace import Workplace
from backend.core.database import Transaction
from backend.core.files import write_files
from backend.core.strings import Title
from backend.formats.apart import apart
from backend.formats.charts import Chart, ChartKind, draw
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool
from backend.sharing.access import add_item
from backend.sharing.tables import ItemKind

MAX_SLICES = 12

Label = Annotated[str, StringConstraints(max_length=60)]


class Series(Arguments):
    name: Label
    values: list[Annotated[FiniteFloat, Field(gt=-1e18, lt=1e18)] | None] = Field(description="One for each label.")


class CreateChart(Arguments):
    """Draw a chart of figures that you have worked out. It is listed in the person's outputs.
    To show it in a document, put the Markdown that this returns on a line of its own."""

    title: Title
    kind: ChartKind
    labels: list[Label] = Field(
        min_length=1, max_length=1000, description="Categories or dates. For scatter, x values."
    )
    series: list[Series] = Field(min_length=1, max_length=10)
    label_axis: Label = Field("", description="A caption for the axis of the labels.")
    value_axis: Label = Field("", description="A caption for the axis of the values, with their unit.")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if any(len(each.values) != len(self.labels) for each in self.series):
            raise ValueError(f"give each series {len(self.labels)} values, one for each label")
        slices = [each or 0 for each in self.series[0].values]
        if self.kind == "pie" and (self.series[1:] or slices[MAX_SLICES:] or min(slices) < 0 or not any(slices)):
            raise ValueError(f"a pie takes one series of at most {MAX_SLICES} values above zero")
        if self.kind == "scatter":
            list(map(float, self.labels))
        return self


async def _draw(_place: Workplace, wanted: CreateChart) -> tuple[str, bytes]:
    series = [(each.name, each.values) for each in wanted.series]
    chart = Chart(wanted.title, wanted.kind, wanted.labels, series, wanted.label_axis, wanted.value_axis)
    return wanted.title, await apart(draw, chart)


async def _keep(db: Transaction, place: Workplace, drawn: tuple[str, bytes]) -> Json:
    (title, picture), person = drawn, await db.get_one(Person, place.person.id)
    item = await add_item(db, ItemKind.FILE, title, person.id, person.current_project_id)
    await asyncio.to_thread(write_files, {item.id: picture})
    place.mark_as_made_here(item)
    await add_item_output(db, place.conversation, item)
    caption = re.sub(r"[\[\]\\\s]+", " ", title)
    return {"id": item.id, "title": title, "path": item.path, "markdown": f"![{caption}]({item.path})"}


CREATE_CHART = Tool(name="create_chart", arguments=CreateChart, prepare=_draw, run=_keep)
