"""Which models take part, and with what settings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from evenhand.core import InputError, quoted
from evenhand.models import (
    FOR_INDIVIDUALS,
    METHODS,
    BaseClassifier,
    Limit,
    can_abstain,
    columns_named,
    is_fitted_model,
    make_model,
    method_name,
    missing_extra,
    names_learnt,
)

BASELINE = "baseline"
#: Among the methods, the baseline without the columns that drive its gap.
DROP_DRIVERS = "drop-drivers"
# The quick and the promising come first, so that a time budget cuts the others.
_FIRST = (
    "fair-boosting",
    "fair",
    "threshold",
    "reweighing",
    "adafair",
    "constrained-logistic",
    "decoupled",
    "massaging",
    "resampling",
)
_USUAL = (*_FIRST, *(name for name in METHODS if name not in FOR_INDIVIDUALS))
# For a method that cannot constrain a gap, the nearest one that pulls the same way.
_NEAREST = {"impact_ratio": "demographic_parity", "equalized_odds_sum": "equalized_odds"}


@dataclass(frozen=True)
class Entrant:
    """An unfitted model. ``tighter`` names a second entry, made from the same fit at half the limit.

    With ``reads_uncut`` it reads an attribute as the number that the groups were cut from. It is only measured.
    """

    name: str
    model: BaseClassifier
    tighter: str | None = None
    reads_uncut: bool = False
    #: The columns that it is fitted without.
    dropped: tuple[str, ...] = ()

    def entries(self, fitted: Any) -> Iterator[tuple[str, Any]]:
        yield self.name, fitted
        if self.tighter:
            limit = Limit(fitted.constraint, fitted.tolerance)
            yield self.tighter, fitted.with_tolerance((limit.tolerance + limit.parity) / 2)


def entrants(
    methods: Sequence[str] | None,
    baseline: Any,
    estimators: Any,
    limits: Sequence[Limit],
    common: Mapping[str, Any],
    use_sensitive: bool,
    cut: Collection[str],
) -> tuple[list[Entrant], dict[str, str]]:
    """The baseline, the user's own, then the methods. Also why each method that cannot apply was left out.

    ``cut`` names the sensitive columns that were cut into bands.
    """
    usual = Entrant(BASELINE, make_model("unaware", {}, common))
    found = [usual if baseline is None else _own(BASELINE, baseline, common, cut)]
    found += [_own(str(name), estimator, common, cut) for name, estimator in _named(estimators)]
    left_out = {}
    wanted = dict.fromkeys(_USUAL if methods is None else map(method_name, methods))
    for method in (name for name in wanted if name != "unaware" or baseline is not None):
        if why := missing_extra(method):
            left_out[method] = why
            continue
        plain = make_model(method, {}, common)
        if not plain.supported_constraints:
            found.append(Entrant(method, plain))
            continue
        aimed = {}
        for limit in limits:
            name = method if len(limits) == 1 else f"{method} for {limit.constraint}"
            if (model := _aimed(plain, limit)) is None:
                left_out[name] = f"It cannot constrain {limit.constraint}."
            else:
                aimed[limit] = Entrant(name, model)
        if aimed and "limits" in plain.get_params():
            found += _inside_all(method, plain, list(aimed), use_sensitive)
        else:
            found += aimed.values()
    if can_abstain(found[0].model):
        raise InputError(
            "The baseline abstains, and a comparison needs its decision on everyone. Turn consistency off."
        )
    # Figures on the people whom a model chose to answer do not compare with figures on everyone.
    abstaining = "It abstains, so its figures would not be about the same people."
    left_out |= {entrant.name: abstaining for entrant in found if can_abstain(entrant.model)}
    found = [entrant for entrant in found if not can_abstain(entrant.model)]
    names = [entrant.name for entrant in found]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called {quoted(repeated[0])}. Name yours with estimators={{name: model}}.")
    return found, left_out


def _inside_all(method: str, plain: BaseClassifier, limits: Sequence[Limit], use_sensitive: bool) -> list[Entrant]:
    """A method that holds all the limits at once, on the intersection that is judged, and its variants."""
    settings: dict[str, Any] = {"limits": {limit.constraint: limit.tolerance for limit in limits}}
    if len(limits) == 1:
        settings = {"constraint": limits[0].constraint, "tolerance": limits[0].tolerance}
    model = clone(plain).set_params(**settings, intersections=True)
    if method != "fair":
        return [Entrant(method, model)]
    variants = {"single model": "single_model"} | ({"using the attribute": "use_sensitive"} if use_sensitive else {})
    return [
        # Only a single limit has a curve to move along.
        Entrant(method, model, f"{method}, half the limit" if len(limits) == 1 else None),
        *(Entrant(f"{method}, {name}", clone(model).set_params(**{flag: True})) for name, flag in variants.items()),
    ]


def _aimed(plain: BaseClassifier, limit: Limit) -> BaseClassifier | None:
    """The model set to the limit, if it supports that gap. One that takes no tolerance may take the nearest gap."""
    if "tolerance" in plain.get_params():
        settings = {"constraint": limit.constraint, "tolerance": limit.tolerance}
    elif limit.constraint in plain.supported_constraints:
        settings = {"constraint": limit.constraint}
    else:
        settings = {"constraint": _NEAREST.get(limit.constraint, limit.constraint)}
    return clone(plain).set_params(**settings) if settings["constraint"] in plain.supported_constraints else None


def _named(estimators: Any) -> list[tuple[object, Any]]:
    if isinstance(estimators, Mapping):
        return list(estimators.items())
    listed = estimators if isinstance(estimators, list | tuple) else [] if estimators is None else [estimators]
    return [(type(estimator).__name__, estimator) for estimator in listed]


def _own(name: str, estimator: Any, common: Mapping[str, Any], cut: Collection[str]) -> Entrant:
    """Any other classifier is wrapped, so that it reads text, saves, and sees only an attribute that it names."""
    columns = {setting: common[setting] for setting in ("sensitive", "positive")}
    if isinstance(estimator, BaseClassifier):
        return Entrant(name, clone(estimator).set_params(**columns))
    named = columns_named(estimator) | set(names_learnt(estimator) if is_fitted_model(estimator) else ())
    asked = named & set(common["sensitive"])
    if asked & set(cut):
        columns["sensitive"] = [column for column in common["sensitive"] if column not in asked]
        return Entrant(name, make_model("unaware", {"estimator": estimator}, columns), reads_uncut=True)
    return Entrant(name, make_model("unaware", {"estimator": estimator, "use_sensitive": bool(asked)}, columns))
