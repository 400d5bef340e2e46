"""Who is a super admin."""

from backend.accounts.tables import Person
from backend.core.errors import Forbidden


def require_admin(person: Person) -> None:
    if not person.admin:
        raise Forbidden("admins_only")
