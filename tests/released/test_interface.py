"""A program written against a release keeps working."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from evenhand.aliases import ALIASES
from tests.released.interface import interface, one_of_each_model

FOLDER = Path(__file__).parent
RELEASES = {path.stem: json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
each_release = pytest.mark.parametrize("released", RELEASES.values(), ids=RELEASES)


@pytest.fixture(scope="module")
def today():
    return interface(one_of_each_model())


@each_release
def test_every_import_gives_the_public_object(released):
    import evenhand as eh

    for path in released["imports"]:
        package, _, name = path.rpartition(".")
        found = getattr(import_module(package), name)
        assert found is getattr(eh, name, found), path


@each_release
def test_arguments_keep_their_names_defaults_and_positions(released, today):
    for path, before in released["signatures"].items():
        before, now = before.split(), today["signatures"][path].split()
        by_position = [argument for argument in before if not argument.startswith("*")]
        assert now[: len(by_position)] == by_position, path
        assert {argument.lstrip("*") for argument in before} <= {argument.lstrip("*") for argument in now}, path
        assert all("=" in argument or argument.startswith("**") for argument in set(now) - set(before)), path


@each_release
@pytest.mark.parametrize("part", ["flags", "json_keys", "result_attributes", "fitted_attributes"])
def test_no_name_is_gone(released, today, part):
    gone = {key: sorted(set(names.split()) - set(today[part][key])) for key, names in released[part].items()}
    assert {key: names for key, names in gone.items() if names} == {}


def test_every_alias_leads_to_a_class_or_a_function():
    for module, names in ALIASES.items():
        for path in (module, module.partition(".")[0]):
            assert all(callable(getattr(import_module(f"evenhand.{path}"), name)) for name in names.split())
    with pytest.raises(ImportError):
        from evenhand.inprocessing import nonsense  # noqa: F401
