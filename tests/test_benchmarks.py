"""The benchmarks are run by hand, so these notice when the code moves on without them."""

import importlib
import pkgutil

import pytest

import benchmarks
from benchmarks.crowd import crowd
from bot.cases import log
from tests.support.chat import photo_result


@pytest.mark.parametrize("name", [x.name for x in pkgutil.iter_modules(benchmarks.__path__)])
def test_each_can_be_imported(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__


def test_a_crowded_database_holds_whole_cases_of_other_farmers(farmer, context):
    farmer.scans(photo_result("hispa"))
    crowd(context.settings.database, 200)
    assert (context.db["scans"].count, context.db["farmers"].count) == (200, 5)
    copy = log.load(context.db, 200)
    assert copy.row.farmer_id != farmer.farmer.id and copy.state.main_label == "hispa"
