"""Run import and sync jobs and print their reports."""

from collections.abc import Callable, Iterable

from carassist.cli.output import print_line, print_warning
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.integrations.files import ImportReport, PartialSyncError

MAX_PRINTED_WARNINGS = 20


def reject_demo_mode(settings: Settings) -> None:
    if settings.demo:
        raise CarAssistError("Demo data is discarded on exit. Omit --demo to change your own data.")


def print_report(name: str, report: ImportReport) -> None:
    print_line(f"{name}: {report.summary}")
    for warning in report.warnings[:MAX_PRINTED_WARNINGS]:
        print_warning(f"  {warning}")
    if len(report.warnings) > MAX_PRINTED_WARNINGS:
        print_warning(f"  ... and {len(report.warnings) - MAX_PRINTED_WARNINGS} more.")


def run_jobs(jobs: Iterable[tuple[str, Callable[[], ImportReport]]], *, prefix_errors: bool = False) -> None:
    """Run every (name, job) pair, continuing after failures. Print each error but the last, which is raised.

    With `prefix_errors`, an error message starts with its job's name.
    """
    failures = []
    for name, job in jobs:
        try:
            print_report(name, job())
        except CarAssistError as error:
            if isinstance(error, PartialSyncError):
                print_report(name, error.report)
            failures.append(f"{name}: {error}" if prefix_errors else str(error))
    for failure in failures[:-1]:
        print_warning(f"carassist: {failure}")
    if failures:
        raise CarAssistError(failures[-1])
