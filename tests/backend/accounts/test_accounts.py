import asyncio

import httpx
import pytest
from sqlmodel import update

from backend.accounts import links, people, sign_ins
from backend.accounts.first_admin import make_first_admin, setup_token
from backend.accounts.people import Account, PasswordChange
from backend.accounts.sign_ins import COOKIE, Credentials, check_credentials
from backend.accounts.tables import Person as PersonRow
from backend.core.errors import Conflict, Forbidden, NotFound
from tests.support.client import PASSWORD, Person, unique

NEW = "another password"


def account():
    return {"email": f"{unique('new')}@example.com", "name": "新人", "password": PASSWORD}


def token_of(link):
    return links.path_of(link).partition("=")[2]


def signed_in(person):
    return person.request("GET", "/me").is_success


@pytest.fixture
def browser(site):
    with httpx.Client(base_url=f"{site.url}/api/v1", trust_env=False) as client:
        yield client


def test_the_setup_link_makes_one_super_admin(site, browser):
    async def on_a_new_site(db):
        await db.exec(update(PersonRow).values(admin=False))
        assert (await make_first_admin(db, setup_token(), Account(**account()))).admin
        with pytest.raises(Conflict, match="already_set_up"):
            await make_first_admin(db, setup_token(), Account(**account()))
        await db.rollback()

    site.call(on_a_new_site)
    fields = account()
    assert [browser.post("/setup", json=fields | {"token": each}).status_code for each in ("錯", setup_token())] == [
        403,
        409,
    ]
    assert browser.post("/login", json=fields).status_code == 401


def test_an_invitation_works_once_and_gives_no_rights(site, browser):
    token = token_of(site.call(links.invite, site.admin, "給新人"))
    attempts = [{"token": token[:-1]}, {"email": site.admin.email}, {"admin": True}, {}]
    statuses = [browser.post("/join", json=account() | {"token": token} | each).status_code for each in attempts]
    assert (statuses, browser.get("/me").json()["admin"]) == ([403, 409, 204, 403], False)


def test_a_link_that_is_withdrawn_expired_or_of_the_other_kind_is_refused(site, me, browser, monkeypatch):
    withdrawn, invitation = (site.call(links.invite, site.admin, "") for _ in range(2))
    site.call(links.withdraw, site.admin, withdrawn.id)
    reset = site.call(links.reset_link_for, site.admin, me.id)
    monkeypatch.setattr(links, "INVITATION_LIFE", -links.INVITATION_LIFE)
    expired = site.call(links.invite, site.admin, "")
    for path, link in [("/join", withdrawn), ("/join", expired), ("/join", reset), ("/password", invitation)]:
        assert browser.post(path, json=account() | {"token": token_of(link)}).status_code == 403
    assert [each.id for each in site.call(links.open_invitations, site.admin)][-1] == invitation.id


@pytest.mark.parametrize("loss", ["active", "admin", "account"])
def test_an_admins_links_end_with_their_rights_and_stay_ended(site, team, me, browser, loss):
    def refusals(*made):
        paths = ["/password" if link.person_id else "/join" for link in made]
        bodies = [account() | {"token": token_of(link)} for link in made]
        return {browser.post(path, json=body).status_code for path, body in zip(paths, bodies, strict=True)}

    admin = site.call(people.access_person, team.person(admin=True).id)
    before = site.call(links.invite, admin, ""), site.call(links.reset_link_for, admin, me.id)
    others = site.call(links.invite, site.admin, "")
    shown = {each.id: each.path for each in site.call(links.open_invitations, admin)}
    assert (shown[before[0].id], shown[others.id]) == (links.path_of(before[0]), "")

    if loss == "account":
        site.admin.post(f"/users/{admin.id}/remove", email=admin.email)
    else:
        site.admin.patch(f"/users/{admin.id}", **{loss: False})
    assert refusals(site.call(links.invite, admin, "made at that very moment")) == {403}
    revived = site.admin.request("PATCH", f"/users/{admin.id}", json={"active": True, "admin": True})
    assert revived.status_code == (404 if loss == "account" else 200)
    assert (refusals(*before), refusals(others)) == ({403}, {204})


def test_a_password_link_ends_when_the_email_changes(site, me, browser):
    token = token_of(site.call(links.add_reset_link, me))
    site.admin.patch(f"/users/{me.id}", email=account()["email"])
    assert browser.post("/password", json={"token": token, "password": NEW}).status_code == 403


def test_a_reset_ends_every_sign_in_and_link(site, me, browser):
    first, second = (token_of(site.call(links.reset_link_for, site.admin, me.id)) for _ in range(2))
    statuses = [
        browser.post("/password", json={"token": each, "password": NEW}).status_code for each in (first, first, second)
    ]
    assert (statuses, signed_in(me), Person(site, me.email, NEW).id) == ([204, 403, 403], False, me.id)


def test_changing_the_password_needs_the_current_one_and_ends_the_other_sign_ins(site, me):
    other, row = Person(site, me.email.upper()), site.call(people.access_person, me.id)
    with pytest.raises(Forbidden, match="wrong_current_password"):
        site.run(people.change_password(row, me.token, PasswordChange(current="wrong", password=NEW)))
    site.run(people.change_password(row, me.token, PasswordChange(current=PASSWORD, password=NEW)))
    assert (signed_in(me), signed_in(other), signed_in(Person(site, me.email, NEW))) == (True, False, True)


def test_a_deactivated_person_is_signed_out_for_good(site, me, browser):
    site.admin.patch(f"/users/{me.id}", active=False)
    assert browser.post("/login", json={"email": me.email, "password": PASSWORD}).status_code == 401
    site.admin.patch(f"/users/{me.id}", active=True)
    assert (signed_in(me), signed_in(Person(site, me.email))) == (False, True)


def test_a_token_is_revoked_only_by_its_owner(site, me):
    second = Person(site, me.email)
    token_id = me.all("/me/sign-ins")[1]["id"]
    with pytest.raises(NotFound):
        site.call(sign_ins.revoke, site.admin, token_id)
    site.call(sign_ins.revoke, me, token_id)
    assert (signed_in(me), signed_in(second)) == (True, False)


def test_ten_wrong_passwords_close_an_account_to_one_address_for_a_while(site, me):
    def attempt(password, address="here"):
        return check_credentials(Credentials(email=me.email, password=password), address)

    async def at_once():
        return await asyncio.gather(*(attempt("wrong") for _ in range(30)), return_exceptions=True)

    assert sorted(each.status for each in site.run(at_once())) == [401] * 10 + [429] * 20
    assert site.run(attempt(PASSWORD, "elsewhere")).id == me.id
    site.pass_time(15 * 60)
    assert site.run(attempt(PASSWORD)).id == me.id


@pytest.mark.parametrize("public_url", [None, "https://cowork.test"])
def test_the_cookie_is_hidden_from_scripts_and_secure_on_https(site, me, browser, configure, public_url):
    configure(public_url=public_url)
    response = browser.post(
        "/session", json={"email": me.email, "password": PASSWORD}, headers={"Origin": public_url or site.url}
    )
    flags = response.headers["set-cookie"].lower().split("; ")
    assert ("httponly" in flags, "samesite=lax" in flags, "secure" in flags) == (True, True, bool(public_url))


@pytest.mark.parametrize("origin", ["https://other.test", "null", "http://127.0.0.1", "http://["])
def test_another_origin_can_neither_use_the_cookie_nor_sign_in(me, browser, origin):
    credentials = {"email": me.email, "password": PASSWORD}
    assert COOKIE in browser.post("/session", json=credentials).cookies
    for path, body in [("/projects", {"name": "x"}), ("/session", credentials)]:
        assert browser.post(path, json=body, headers={"Origin": origin}).status_code == 403


def test_leaving_a_project_ends_it_as_the_current_one(team, me):
    project, other = me.post("/projects", name="專案")["id"], team.person()
    assert other.request("PATCH", "/me", json={"current_project_id": project}).status_code == 404
    me.bring_into(project, other)
    other.patch("/me", current_project_id=project)
    assert other.request("DELETE", f"/projects/{project}/members/{me.id}").status_code == 403
    other.delete(f"/projects/{project}/members/{other.id}")
    assert other.get("/me")["current_project_id"] is None
