import httpx
import pytest

from backend.accounts import links
from tests.support.client import PASSWORD, Person, unique
from tests.support.servers import oidc_provider


@pytest.fixture(scope="module")
def issuer():
    with oidc_provider() as issuer:
        yield issuer


@pytest.fixture
def through(site, issuer, configure):
    """Signs in at the provider with these claims. Returns where the browser ends, and who it then is."""
    configure(oidc_issuer=issuer, oidc_client_id="cowork", oidc_client_secret="secret")

    def through(sub=None, start=None, signed_in=None, meddle=lambda back, browser: back, **claims):
        sub = sub or unique("subject")
        with httpx.Client(base_url=f"{site.url}/api/v1", trust_env=False) as browser:
            browser.put(f"{issuer}/users/{sub}", json=claims).raise_for_status()
            if signed_in:
                browser.post("/session", json={"email": signed_in.email, "password": PASSWORD}).raise_for_status()
            url = browser.post("/oidc", json=start or {}).json()["url"]
            back = meddle(browser.post(url, data={"sub": sub}).headers["location"], browser)
            return browser.get(back).headers["location"], browser.get("/me").json().get("id")

    return through


def invitation(site):
    return links.path_of(site.call(links.invite, site.admin, "")).partition("=")[2]


def test_a_verified_email_finds_its_account_and_from_then_on_only_that_identity_does(me, through):
    assert through(me.id, {"goto": "/agents"}, email=me.email.upper(), email_verified=True) == ("/agents", me.id)
    assert through(me.id, email="renamed@example.com") == ("/", me.id)
    assert through(email=me.email, email_verified=True) == ("/login?problem=oidc_connect_first", None)


@pytest.mark.parametrize("claim", [{}, {"email_verified": False}, {"email_verified": "false"}])
def test_an_unverified_email_opens_nothing(me, through, claim):
    assert through(email=me.email, **claim) == ("/login?problem=oidc_unverified", None)


def test_an_email_that_an_invited_person_typed_does_not_catch_its_real_holder(site, through):
    account = {"email": f"{unique('boss')}@example.com", "name": "n", "password": PASSWORD}
    httpx.post(
        f"{site.url}/api/v1/join", json=account | {"token": invitation(site)}, trust_env=False
    ).raise_for_status()
    site.admin.patch(f"/users/{Person(site, account['email']).id}", email=account["email"], weekly_credits=9)
    assert through(email=account["email"], email_verified=True) == ("/login?problem=oidc_connect_first", None)


def test_a_new_password_ends_an_identity_that_the_old_one_connected(team, me, through):
    assert through(me.id, {"connect": True}, me) == ("/", me.id)
    team.admin.patch(f"/users/{me.id}", password="another long password")
    assert through(me.id) == ("/login?problem=oidc_unverified", None)


def test_a_stranger_needs_an_invitation_which_is_then_spent(site, through):
    first, second = ({"email": f"{unique('new')}@example.com", "email_verified": True} for _ in range(2))
    assert through(**first) == ("/login?problem=oidc_no_account", None)
    start = {"token": invitation(site)}
    assert through(start=start, **first)[1].startswith("usr_")
    assert through(start=start, **second) == ("/login?problem=link_invalid", None)


def test_a_signed_in_person_connects_an_identity_that_is_nobody_elses(team, me, through):
    connecting, other = {"connect": True, "goto": "/account"}, team.person()
    assert through(me.id, connecting, me) == ("/account", me.id)
    assert through(me.id) == ("/", me.id)
    assert through(me.id, connecting, other) == ("/account?problem=oidc_taken", other.id)
    team.admin.patch(f"/users/{me.id}", active=False)
    assert through(me.id) == ("/login?problem=oidc_no_account", None)


@pytest.mark.parametrize(
    "meddle",
    [
        lambda back, _: back.replace("state=", "state=x"),
        lambda back, _: back.replace("code=", "code=x"),
        lambda back, browser: browser.cookies.clear() or back,
    ],
)
def test_an_answer_that_this_browser_did_not_ask_for_is_refused(me, through, meddle):
    assert through(email=me.email, email_verified=True, meddle=meddle) == ("/login?problem=oidc_failed", None)


@pytest.mark.parametrize("goto", ["//other.example", "https://other.example", "/\\other.example"])
def test_it_leads_only_to_our_own_pages(me, through, goto):
    assert me.request("POST", "/oidc", json={"goto": goto}).status_code == 422
