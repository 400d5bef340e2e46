"""Whether a workflow's steps could pass what they read to anyone but the person who runs it."""

from backend.workflows.definition import Kind
from backend.workflows.plan import Plan, Planned

# These read, make something that is the runner's alone, or show the runner a card first. Any other tool is an outlet.
# So is `fetch_page`: an address that the workflow gives needs no card, and the choice of addresses can spell a text.
_PRIVATE_TOOLS = {
    *("search_documents", "list_documents", "read_document", "list_tables", "describe_table", "query_table"),
    *("create_table", "derive_table", "create_chart", "record_output", "run_python", "current_time"),
    *("web_search", "search_papers", "send_email"),
}
_PRIVATE_WITHOUT_ARGUMENT = {"create_document": "parent_id", "import_table": "replace_id"}


def has_outlet(plan: Plan) -> bool:
    return any(_is_outlet(step, tool) for step in plan.by_id.values() for tool in step.tools)


def _is_outlet(step: Planned, tool: str) -> bool:
    if step.kind is Kind.TOOL and tool in _PRIVATE_WITHOUT_ARGUMENT:  # a model could give any argument
        return _PRIVATE_WITHOUT_ARGUMENT[tool] in step.step.arguments
    return tool not in _PRIVATE_TOOLS
