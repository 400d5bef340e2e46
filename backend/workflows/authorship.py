"""Who wrote a version of a workflow, and which items and tools its owner named in it. `reach.py` goes by both."""

from collections.abc import Collection

from backend.agents.tables import is_mcp_tool, is_workflow
from backend.workflows.plan import Plan, Planned
from backend.workflows.tables import VersionSummary


def names_in(step: Planned) -> set[str]:
    """The items, other workflows and MCP tools that a step names."""
    return {*step.item_ids, *(name for name in step.tools if is_workflow(name) or is_mcp_tool(name))}


def summarize(
    version_id: str, plan: Plan, before: VersionSummary | None, owner_id: str, author_ids: Collection[str]
) -> VersionSummary:
    """The summary of a new version. `before` is that of the version that it changes.

    A step keeps what the owner named in it until somebody else changes it. A name that somebody else wrote does not
    become the owner's when the owner saves it again, since an id does not show what it stands for.
    """
    kept = before.named_by(owner_id) if before else {}
    foreign = before.unconfirmed_by(owner_id) if before else set[str]()
    by_owner, steps = set(author_ids) == {owner_id}, plan.by_id.values()
    named = {
        each.signature: kept.get(each.signature, sorted(names_in(each) - foreign) if by_owner else []) for each in steps
    }
    return VersionSummary(
        id=version_id,
        inputs=[each.model_dump(mode="json") for each in plan.definition.inputs],
        author_ids=sorted(author_ids),
        owner_id=owner_id,
        named=named | {plan.result.signature(): []},
        unconfirmed=sorted({name for each in steps for name in names_in(each).difference(named[each.signature])}),
    )
