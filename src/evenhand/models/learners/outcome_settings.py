"""The settings of a user's estimator that speak of the outcome, and would be wrong for anything else."""

import re
from typing import Any

from evenhand.models.base.settings import MONOTONE, OF_THE_OUTCOME
from evenhand.models.learners.parts import all_parts, candidates, library_of, settings_of
from evenhand.models.learners.training import unfitted_copy


def is_monotone(estimator: Any) -> bool:
    """Whether any part of it, fitted or not, has a monotone constraint."""
    for part in all_parts(estimator):
        settings = settings_of(part)
        if library_of(part) == "xgboost" and hasattr(part, "save_config"):
            found = re.search(r'"monotone_constraints":"([^"]*)"', part.save_config())
            settings = {"monotone_constraints": found and found[1]}
        elif library_of(part) == "lightgbm" and not settings:
            settings = part.params
        if any(name in MONOTONE and re.search("[1-9]", str(v)) for name, v in [*settings.items(), *candidates(part)]):
            return True
    return False


def without_outcome_settings(estimator: Any) -> Any:
    """A copy that can learn something else, such as the groups."""
    estimator = unfitted_copy(estimator)
    for part in all_parts(estimator):
        own = [name for name, value in settings_of(part).items() if value is not None]
        if names := [name for name in own if name in OF_THE_OUTCOME]:
            part.set_params(**dict.fromkeys(names))
    return estimator
