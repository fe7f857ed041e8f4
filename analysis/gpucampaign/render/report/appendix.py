"""The last sections: every result, and how to run it all again."""

import math
from collections import Counter
from collections.abc import Sequence

from gpucampaign.data.campaign import Campaign, words_in
from gpucampaign.data.cases import Case
from gpucampaign.data.text import count, quantity

from .content import Listing, Panel, Section
from .rates import Rates

_MOST_COMMANDS = 20


def results_section(campaign: Campaign, models: Sequence[Rates]) -> Section:
    header = ("Case", "Median", "Range", "Rate, or time of an item", "Of peak", "Status", "Remarks")
    listings = []
    for rates in models:
        rows = [row for case in campaign.cases if (row := _result_row(rates, case))]
        summary = f"{rates.title}: {count(len(rows), 'case')}"
        listings.append(Listing(header, rows, summary, printed=False))
    return Section(
        "results",
        "All results",
        "All results",
        "Times are those of the median card, and ranges are the whiskers of the plots.",
        [Panel(listings=listings)],
    )


def _result_row(rates: Rates, case: Case) -> tuple[str, ...]:
    rows, text = rates.model.rows, rates.campaign.results.text
    cells = rows[rates.campaign.planned[rows, case.column]], case.column
    statuses = Counter(text("status")[cells])
    if not statuses:
        return ()
    flags = sorted(words_in(text("flags")[cells]))
    message = next(filter(None, text("message")[cells]), "")
    ends = [quantity(time[case.column], "s") for time in (rates.shortest, rates.longest)]
    share = rates.share_of_peak(case)
    return (
        case.title,
        quantity(rates.time[case.column], "s"),
        " to ".join(ends) if all(ends) else "",
        quantity(rates.figure(case), case.unit),
        f"{share:.1f}%" if math.isfinite(share) else "",
        ", ".join(f"{n:,} {s}" if len(cells[0]) > 1 else s for s, n in statuses.most_common()),
        ", ".join(filter(None, (*flags, message))),
    )


def reproduce_section(campaign: Campaign, report_command: str) -> Section:
    runs = campaign.runs
    commands = list(dict.fromkeys(filter(None, map(_launch_command, runs))))
    if len(commands) > _MOST_COMMANDS:
        commands[_MOST_COMMANDS:] = ["# and more, under “Every run”"]
    panel = Panel(code=[("Commands", "\n".join([*commands, report_command]))])
    jobs = {run.get("job", ""): run.get("job_path", "") for run in runs}
    panel.code += [(f"Job file {path}", job) for job, path in jobs.items() if job]
    sources = (row for part in campaign.parts for row in part.file.records("sources", "text"))
    texts = {source["text"]: source.get("path", "") for source in sources}
    panel.code += [(f"Kernel source {path}", text) for text, path in texts.items()]
    columns = {
        "started": "Started",
        "finished": "Finished",
        "version": "Version",
        "seed": "Seed",
        "schedule": "Schedule",
        "slurm_job_id": "Slurm job",
        "mpi_library": "MPI",
        "command": "Command",
    }
    rows = [[run.get(name, "") for name in columns] for run in runs]
    panel.listings.append(Listing(list(columns.values()), rows, f"Every run ({len(rows):,})"))
    return Section("reproduce", "Reproduce", "Reproduce it", "", [panel])


def _launch_command(run: dict[str, str]) -> str:
    """The file holds the program's own command line, which lacks the launcher."""
    ranks, command = run.get("ranks", ""), run.get("command", "")
    launched = command.startswith(("mpirun", "mpiexec", "srun")) or ranks in ("", "1")
    if launched or not command or "--local" in command.split():
        return command
    return f"mpirun -np {ranks} --bind-to none {command}"
