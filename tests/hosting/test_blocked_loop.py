from tests.support.served import WATCHED_COWORK, Served
from tests.support.waiting import eventually


def test_a_served_site_reports_the_code_that_blocks_its_loop(tmp_path):
    with Served(tmp_path, WATCHED_COWORK, environment={"TEST_LOOP_LIMIT": "0.03"}) as site:
        admin = site.set_up().admin

        def reported():
            admin.request("POST", "/documents", json={"title": "Long", "markdown": "\x00" * 4_000_000})
            return any("backend/core/strings.py" in each for each in site.take_stalls())

        eventually(reported)
