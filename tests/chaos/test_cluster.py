from tests.chaos.faults import KINDS
from tests.chaos.model import FAILURES
from tests.chaos.storm import Storm

LONGEST_SECONDS = 900


def test_two_hundred_tasks_on_four_processes_survive_every_kind_of_fault(tmp_path):
    def enough(storm):
        done = storm.office.counts["started"] >= 200 and storm.injected.keys() == {*KINDS, *FAILURES}
        return done or storm.violations or storm.seconds > LONGEST_SECONDS

    storm = Storm(tmp_path, seed=1, people=6, pace=0.5).blow(until=enough)
    report, counts = "\n".join(storm.report()), storm.office.counts
    assert (storm.violations, storm.logged_errors) == ([], {}), report
    assert counts["checked"] >= 200, report
    assert storm.injected.keys() == {*KINDS, *FAILURES}, report
    assert all(counts[each] for each in ("emails", "rejected", "stopped", "scheduled", "workflow_rounds")), report
