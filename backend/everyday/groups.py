"""The everyday tools, in the groups that an agent's 「工具」 tab shows."""

from backend.connectors.fetching import FETCH_PAGE
from backend.connectors.mail_tool import SEND_EMAIL
from backend.connectors.research import SEARCH_PAPERS
from backend.connectors.sandbox import RUN_PYTHON
from backend.connectors.searching import WEB_SEARCH
from backend.conversations.workplace import Workplace
from backend.documents import tools as documents
from backend.loop.tools import Action, Procedure, Tool
from backend.pictures.tools import CREATE_CHART
from backend.tables.changing_tools import CHANGING_TOOLS
from backend.tables.making_tools import MAKING_TOOLS
from backend.tables.reading_tools import READING_TOOLS

AgentTool = Tool[Workplace] | Action[Workplace] | Procedure

EVERYDAY_GROUPS: dict[str, list[AgentTool]] = {
    "documents": [*documents.READING_TOOLS, *documents.WRITING_TOOLS],
    "tables": [*READING_TOOLS, *MAKING_TOOLS, *CHANGING_TOOLS],
    "analysis": [RUN_PYTHON, CREATE_CHART],
    "outside": [WEB_SEARCH, FETCH_PAGE, SEARCH_PAPERS, SEND_EMAIL],
}
EVERYDAY = {tool.name: tool for group in EVERYDAY_GROUPS.values() for tool in group}
