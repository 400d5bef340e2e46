import pytest
from aiosmtpd.smtp import AuthResult
from yarl import URL

from backend.connectors import checklist
from backend.connectors.checklist import MailSettings
from backend.connectors.mail import Mail, MailServer, NotSent, mail_server, send_mail
from backend.core.errors import Conflict
from backend.core.site import lock_site
from tests.support.client import Person
from tests.support.http_server import HttpServer
from tests.support.model import delegate, email
from tests.support.servers import Mailbox
from tests.support.waiting import eventually


@pytest.fixture
def send(team, model, settle):
    """The result of the call, with its card approved, and the number of cards."""

    def send(**arguments):
        task = team.planned(delegate("寄"), agent=team.agent(tools=["send_email"]))
        model.subtask("寄").reply(email(**arguments))
        settle()
        for card in task.cards:
            task.answer(card, "approve")
        return model.subtask("寄").results[0], len(task.cards)

    return send


@pytest.mark.parametrize("subject", ["報價\r\nBcc: other@example.com", "=?utf-8?q?a=0ABcc:_x?=", "第三季 報價" * 60])
def test_a_mail_arrives_as_it_was_approved(send, me, mailbox, subject):
    body = "您好：\n.\nBcc: other@example.com\n" + "長" * 2000
    assert send(subject=subject, body=body) == ({"sent_to": ["buyer@example.com"]}, 1)
    [mail] = mailbox.messages
    assert (mail["Subject"], mail.get_content()) == (" ".join(subject.split()), body)
    assert (mail["Reply-To"], mail["Bcc"], mailbox.recipients) == (me.email, None, [["buyer@example.com"]])


@pytest.mark.parametrize(
    "to", ["a@example.com\r\nBcc: b@example.com", "a@example.com, b@example.com", "=?utf-8?q?x?=@example.com"]
)
def test_what_is_not_one_address_raises_no_card(send, mailbox, to):
    result, cards = send(to=[to])
    assert ("one plain address" in result["error"], cards) == (True, 0)


def test_without_a_mail_server_no_card_is_raised(send):
    result, cards = send()
    assert ("還沒有設定寄信的伺服器" in result["error"], cards) == (True, 0)


def test_the_model_is_told_who_was_refused(send, configure):
    with Mailbox() as mailbox:
        configure(smtp_url=mailbox.url, mail_from="小幫手 <cowork@example.com>")
        assert send(to=["a@example.com", "gone@example.com"])[0] == {
            "sent_to": ["a@example.com"],
            "refused": ["gone@example.com"],
            "reasons": {"gone@example.com": "寄信的伺服器拒收，信沒有寄出：550 No such user"},
        }
        assert "No such user" in send(to=["gone@example.com"])[0]["error"]
    assert [each["From"] for each in mailbox.messages] == ["小幫手 <cowork@example.com>"]


@pytest.mark.filterwarnings("ignore:.*AUTH")
def test_a_password_is_never_sent_in_the_clear(site):
    tried = []
    with Mailbox(
        auth_require_tls=False, authenticator=lambda *given: tried.append(given) or AuthResult(success=True)
    ) as mailbox:
        server = MailServer(URL(mailbox.url).with_user("u").with_password("p"), "cowork@example.com")
        with pytest.raises(NotSent, match="mail_server_failed"):
            site.run(send_mail(server, Mail(["a@example.com"], "s", "b")))
    assert (tried, mailbox.messages) == ([], [])


@pytest.fixture
def set_mail(site):
    async def forget(db):
        (await lock_site(db)).sealed_smtp_url = None

    usual = {"host": "127.0.0.1", "port": 587, "scheme": "smtp", "sender": "cowork@example.com"}
    yield lambda **fields: site.call(checklist.set_mail, site.admin, MailSettings(**usual | fields))
    site.call(forget)


def test_a_stored_password_is_hidden_and_kept_only_for_the_same_server(site, set_mail):
    set_mail(user="me@example.com", secret="p@ss/%41 密")
    set_mail(user="me@example.com", port=25)
    assert site.call(mail_server).url.password == "p@ss/%41 密"
    assert "p@ss" not in str(site.call(checklist.read_checklist, site.admin))
    set_mail(user="me@example.com", host="other.test")
    assert not site.call(mail_server).url.password


def test_the_checklist_tries_mail_and_the_address(site, set_mail, configure):
    admin = site.call(lambda _, row: row, site.admin)
    with Mailbox() as mailbox, HttpServer() as other:
        set_mail(port=mailbox.port)
        site.run(checklist.try_mail(admin))
        configure(public_url=site.url, allow_private_hosts={"127.0.0.1"})
        site.run(checklist.try_address(admin))
        configure(public_url=other.url)
        with pytest.raises(Conflict, match="public_url_elsewhere"):
            site.run(checklist.try_address(admin))
    assert mailbox.recipients == [[admin.email]]


def test_a_reset_link_is_mailed_once_and_names_the_sites_own_address(site, me, mailbox, configure, settle):
    configure(public_url="https://cowork.test")
    for address in (me.email, me.email, "nobody@example.com"):
        assert me.request("POST", "/password-links", {"Host": "other.test"}, json={"email": address}).status_code == 204
    settle()
    [mail] = eventually(lambda: mailbox.messages)
    token = mail.get_content().partition("https://cowork.test/reset?token=")[2].split()[0]
    me.post("/password", token=token, password="another password")
    site.http.cookies.clear()
    assert Person(site, me.email, "another password").id == me.id
