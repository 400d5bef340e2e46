"""The lists of the documents, tables, skills and workflows that a person can open."""

import reflex as rx

from backend.core.database import reading
from backend.core.strings import Words
from backend.documents.search import Listed, pages_under, search_documents, with_branches
from backend.sharing.access import visible_to
from backend.skills.skills import ListedSkill, find_skills
from backend.tables.catalogue import ListedTable, find_tables
from backend.workflows.workflows import ListedWorkflow, find_workflows
from cowork_app.state.session import action, asker

PAGE = 50
PAGES_OF_A_TREE = 20


class LibraryState(rx.State):
    shown: rx.Field[str] = rx.field("")  # the address of the list that it holds
    project_id: rx.Field[str] = rx.field("")
    documents: rx.Field[list[Listed]] = rx.field(default_factory=list)
    tables: rx.Field[list[ListedTable]] = rx.field(default_factory=list)
    skills: rx.Field[list[ListedSkill]] = rx.field(default_factory=list)
    workflows: rx.Field[list[ListedWorkflow]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    searching: rx.Field[bool] = rx.field(False)
    _words: str = ""
    _length: int = PAGE

    @action
    async def load(self) -> None:
        self._words, self._length, self.project_id = "", PAGE, asker().current_project_id or ""
        await _read(self)

    @action
    async def search(self, words: Words) -> None:
        self._words, self._length = words.strip(), PAGE
        await _read(self)

    @action
    async def show_more(self) -> None:
        self._length += PAGE
        await _read(self)


async def _read(state: LibraryState) -> None:
    visible, words, length = visible_to(asker()), state._words, state._length
    state.shown, state.searching = state.router.url.path.rstrip("/"), bool(words)
    if state.shown == "/documents" and words:
        found = await search_documents(visible, words, length + 1)
        state.documents = found[:length]
    else:
        async with reading() as db:
            if state.shown == "/documents":
                found = await pages_under(db, visible, None, length + 1)
                tops = found[:length]
                state.documents = await with_branches(db, tops, [each.id for each in tops], length * PAGES_OF_A_TREE)
            elif state.shown == "/workflows":
                found = await find_workflows(db, visible, words, length + 1)
                state.workflows = found[:length]
            elif state.shown == "/skills":
                found = await find_skills(db, visible, words, length + 1)
                state.skills = found[:length]
            else:
                found = await find_tables(db, visible, words, length + 1)
                state.tables = list(found[:length])
    state.has_more = len(found) > length
