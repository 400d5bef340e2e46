"""The long run: `python -m tests.chaos`."""

import shutil
import sys
import tempfile

import click

from tests.chaos.faults import KINDS
from tests.chaos.storm import Storm


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1)
@click.option("--faults", default=1000, help="Go on until there have been this many, the model's included.")
@click.option("--minutes", default=30.0, help="Go on for at least this long.")
@click.option("--lease", default=6.0, help="In seconds.")
@click.option("--people", default=4)
@click.option("--pace", default=0.5, help="Seconds between a person's looks at their tasks.")
@click.option("--kind", "kinds", multiple=True, default=KINDS, type=click.Choice(KINDS))
@click.option("--soak/--no-soak", default=True, help="Never kill web-1 and worker-1, to measure their memory.")
@click.option("--unfenced", is_flag=True, help="Take the fencing out, to see the checks fail.")
def main(faults, minutes, **options):
    """Inject faults into a cluster at work, and check that nothing is lost or done twice."""
    folder, shown = tempfile.mkdtemp(prefix="cowork-chaos-"), 0
    click.echo(f"The logs are in {folder}, which is kept if anything goes wrong.")

    def enough(storm):
        nonlocal shown
        for violation in storm.office.violations[shown:]:
            click.echo(f"At {storm.seconds:.0f} s: {violation}")
            shown += 1
        return storm.seconds >= minutes * 60 and storm.injected.total() >= faults

    storm = Storm(folder, **options).blow(until=enough)
    click.echo("\n".join(storm.report()))
    if storm.violations or storm.logged_errors or storm.misses_a_target:
        sys.exit(1)
    shutil.rmtree(folder)


main()
