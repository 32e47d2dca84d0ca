"""`reproduce`, and the table of studies."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

import polars as pl

from evenhand.core import (
    Announce,
    InputError,
    argument,
    argument_name,
    as_list,
    check_seed,
    joined,
    listing,
    quoted,
    suggestion,
)
from evenhand.report import Provenance
from evenhand.reproduction import adafair, compas, covariance, faces, fico, law_school, lectures
from evenhand.reproduction.findings import LOADERS, Findings, Request
from evenhand.reproduction.result import ReproductionResult, Skipped

StudyName = Literal["lectures", "compas", "fico", "covariance", "law-school", "adafair", "faces", "all"]


class Study(NamedTuple):
    run: Callable[[Request], Findings]
    data: tuple[str, ...]
    is_in_all: bool = True


STUDIES = {
    "lectures": Study(lectures.run, ("adult",)),
    "compas": Study(compas.run, ("compas",)),
    "fico": Study(fico.run, ("fico",)),
    "covariance": Study(covariance.run, ("synthetic", "compas")),
    "law-school": Study(law_school.run, ("law-school",)),
    "adafair": Study(adafair.run, tuple(adafair.TASKS)),
    # It has no target, and its photographs cannot be downloaded.
    "faces": Study(faces.run, ("london-faces",), is_in_all=False),
}


def reproduce(
    study: StudyName,
    *,
    full: bool = False,
    data: str | Sequence[str] | None = None,
    announce: Announce | None = None,
    random_state: int = 0,
) -> ReproductionResult:
    """Run a published study again, and set its figures beside ours.

    Parameters
    ----------
    study : {"lectures", "compas", "fico", "covariance", "law-school", "adafair", "faces", "all"}
        For one study, data that cannot be loaded is an error. ``"all"`` runs what it can, and lists the rest.
        It leaves out ``"faces"``, which has no target.
    full : bool, default=False
        Whether ``"adafair"`` runs every baseline on every split, and ``"faces"`` every split and the generator.
    data : str or sequence of str, default=None
        Some of the study's data sets, by name. By default, all of them.
    announce : callable, default=None
        Called with a sentence before each step, as ``print`` could be.
    random_state : int, default=0
        Seeds the random splits and the made-up data. The targets are the same for every seed.

    Returns
    -------
    ReproductionResult
        The published figures beside ours, and whether each target is met.

    Examples
    --------
    >>> import evenhand as eh
    >>> result = eh.reproduce("lectures")
    >>> result.verdict
    'pass'
    >>> result.to_frame().select("name", "published", "ours").row(0)
    ('Ten applicants, M hired, weight', 0.75, 0.75)
    """
    check_seed(random_state)
    name, wanted = study_name(study), [_key(each) for each in as_list(data)]
    announce = announce or (lambda text: None)
    plan = _plan(name, wanted)
    # Every data set is tried first, so that a missing file does not waste the fits before it.
    tables, absent = _load([each for needed in plan.values() for each in needed], announce)
    usable = {each: [one for one in needed if one not in absent] for each, needed in plan.items()}
    if not any(usable.values()):
        raise InputError(next(iter(absent.values())))
    if absent and name != "all":
        rest = usable[name]
        remedy = f"name each of {listing(rest)} with {argument_name('data')}"
        if len(rest) == 1:
            remedy = f"give {argument('data', rest[0])}"
        raise InputError(f"{next(iter(absent.values()))} To run the rest of this study, {remedy}.")

    findings = {}
    for each, found in usable.items():
        if found:
            announce(f"Running {each}")
            findings[each] = STUDIES[each].run(Request(full, found, tables, announce, int(random_state)))
    skipped = [Skipped(each, one, absent[one]) for each, needed in plan.items() for one in needed if one in absent]
    settings = {"study": name, "full": full, "data": wanted or None, "random_state": random_state}
    return ReproductionResult(findings, skipped, Provenance([], settings, "Reference data from evenhand.datasets"))


def study_name(study: str) -> StudyName:
    """The key of `STUDIES` that a user meant, or ``"all"``."""
    names: tuple[StudyName, ...] = get_args(StudyName)
    if _key(study) not in names:
        raise InputError(f"There is no study {quoted(study)}.{suggestion(study, names)} Choose from: {joined(names)}.")
    return names[names.index(_key(study))]


def _key(name: object) -> str:
    return str(name).lower().replace("_", "-")


def _plan(name: str, wanted: Sequence[str]) -> dict[str, list[str]]:
    """The data sets that each study is to run on."""
    chosen = {
        each: study.data for each, study in STUDIES.items() if name == each or (name == "all" and study.is_in_all)
    }
    known = dict.fromkeys(each for data in chosen.values() for each in data)
    for each in wanted:
        if each not in known:
            raise InputError(
                f"{quoted(name)} has no data set {quoted(each)}.{suggestion(each, known)} It has {joined(known)}."
            )
    return {each: [one for one in data if one in wanted or not wanted] for each, data in chosen.items()}


def _load(names: Sequence[str], announce: Announce) -> tuple[dict[str, pl.DataFrame], dict[str, str]]:
    """Each of these data sets, once; and for each that cannot be had, the error to show."""
    tables, errors = {}, {}
    for name in dict.fromkeys(each for each in names if each in LOADERS):
        announce(f"Loading {name}")
        try:
            tables[name] = LOADERS[name]()
        except InputError as error:
            errors[name] = str(error)
    return tables, errors
