import pytest

from carassist.integrations.sync import sync_server
from tests.support.servers import PASSWORD
from tests.support.store import find_occurrence, make_ics, make_settings, make_vevent


@pytest.fixture(params=["radicale", "sabre"])
def server(request):
    """An account on each real server. A test that uses hooks requests `radicale` instead."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def account(request):
    """The account of the server fixture that the test requests."""
    name = next((name for name in ("server", "sabre") if name in request.fixturenames), "radicale")
    return request.getfixturevalue(name)


@pytest.fixture
def sync(account, store):
    """Return a function that syncs, and returns the report with only the counts as its summary."""

    def run(target_store=store, password=PASSWORD, **changes):
        options = {"caldav_url": account.url, "caldav_user": account.user, **changes}
        report = sync_server(make_settings(target_store.home, **options), target_store, password)
        return report._replace(summary=report.summary.partition(". ")[0])

    return run


@pytest.fixture
def dentist(account, sync, store):
    """An event that is in sync between the store and the server."""
    account.put("dentist", make_ics(make_vevent("Dentist", "20270608T150000", "X-PHONE-COLOUR:teal")))
    assert sync().summary == "1 added"
    return find_occurrence(store, "Dentist")
