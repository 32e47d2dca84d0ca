"""``evenhand fit``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from evenhand.cli.console import emit, say
from evenhand.cli.options import (
    OUTPUT,
    Config,
    Files,
    Names,
    OutputOptions,
    ReadingOptions,
    Seed,
    SplitOptions,
    Switch,
    TrainingOptions,
    limits_by_column,
    model_settings,
    numbers_by_name,
)
from evenhand.core import InputError, flag


@Parameter(name="*", group=Group("Method", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    method: str = "fair"
    """fair, fair-boosting, unaware, reweighing, resampling, massaging, lfr, adafair, adaboost, smoteboost,
    adaptive-reweighting, constrained-logistic, constrained-svc, threshold, decoupled, lipschitz, counterfactual,
    contrastive, adversarial or contrastive-gan. The last two need the neural extra. For an amount, fair-regressor."""
    constraint: str | None = None
    """The gap to narrow, such as demographic_parity or equalized_odds. For an amount, mean_gap or distribution."""
    tolerance: float | None = None
    """The limit on that gap. For an amount, it is in the outcome's units."""
    limit: Names = field(default_factory=list)
    """For fair and fair-boosting, in place of those two: a limit such as demographic_parity=0.05, or
    sex:demographic_parity=0.05 for one sensitive column. Repeat for more."""
    intersections: Annotated[bool | None, Parameter(negative="--no-intersections")] = None
    """Hold the limits on the intersection of the sensitive columns, as fair does by default, or on each column alone,
    as fair-boosting does."""
    selection_rate: float | None = None
    """For fair and fair-boosting: give this share of people, such as 0.3, the positive decision."""
    monotone: Names = field(default_factory=list)
    """For fair-boosting: income=1 if more must never lower the score of the positive outcome, or debt=-1 if never
    raise it. Repeat for more."""
    score_column: str | None = None
    """For fair and threshold: a column of scores to correct, in place of a model of the outcome."""
    objective: str | None = None
    """accuracy or balanced_accuracy."""
    confidence: float | None = None
    """Certify at this level, such as 0.95, that the limit holds for new people."""
    adverse: Switch = False
    """A positive decision harms the person, as a risk flag does. So does a higher amount, such as a price."""
    use_sensitive: Switch = False
    """Let the model see the sensitive columns. That is barred in some settings."""
    set: Names = field(default_factory=list)
    """Any other setting of the method's class, such as n_estimators=100. Repeat for more."""
    random_state: Seed = 0
    """Seeds the held-out rows and the method."""
    hold_out: float = 0.25
    """The share of the rows on which a trial fit is audited, before the fit on all rows. 0 skips the trial."""

    def settings(self) -> dict[str, Any]:
        if self.limit and (self.constraint is not None or self.tolerance is not None):
            raise InputError("--limit takes the place of --constraint and --tolerance. Give one or the other.")
        named = (
            "constraint",
            "tolerance",
            "intersections",
            "selection_rate",
            "score_column",
            "objective",
            "confidence",
        )
        flags = {name: getattr(self, name) for name in named} | {
            "limits": limits_by_column(self.limit),
            "monotone": numbers_by_name(self.monotone, "--monotone", "income=1"),
            "use_sensitive": self.use_sensitive or None,
        }
        settings, others = {name: value for name, value in flags.items() if value is not None}, model_settings(self.set)
        if twice := [name for name in others if settings.get(name, others[name]) != others[name]]:
            raise InputError(f"{flag(twice[0])} and --set {twice[0]}= disagree. Give one or the other.")
        return settings | others


def fit(
    files: Files,
    /,
    *,
    training: TrainingOptions,
    model: Annotated[Path, Parameter(group=OUTPUT, help="The file to save the model in.")],
    method: FitOptions = FitOptions(),
    split: SplitOptions = SplitOptions(),
    reading: ReadingOptions = ReadingOptions(),
    output: OutputOptions = OutputOptions(),
    config: Config = None,
) -> None:
    """Train a fairer model, audit it on held-out rows, and save it."""
    from evenhand.analysis import describe, learns_without_group, note_source, trial_audit
    from evenhand.core import as_list
    from evenhand.models import BaseRegressor, BaseRepair, make_model, save

    if not 0 <= method.hold_out <= 0.9:
        raise InputError(f"--hold-out must be a share from 0 to 0.9, such as 0.25; got {method.hold_out:g}.")
    if not method.hold_out and (output.report or output.json):
        raise InputError("--report and --json show the held-out rows, so they need a --hold-out above 0.")
    if not method.hold_out and split.time is not None:
        raise InputError("--time chooses the held-out rows, so it needs a --hold-out above 0.")
    output.check(files, [model])
    if method.limit and "limits" not in make_model(method.method, {}).get_params():
        raise InputError(
            "--limit is for the methods fair and fair-boosting. Others take one gap at most, with --constraint and "
            "--tolerance."
        )
    estimator = make_model(
        method.method, method.settings(), {"random_state": method.random_state, "adverse": method.adverse}
    )
    if isinstance(estimator, BaseRepair):
        raise InputError(f"{method.method} changes a table, and predicts nothing. Use it in `evenhand prepare`.")
    carried, is_regressor = as_list(estimator._carried_columns()), isinstance(estimator, BaseRegressor)
    table = training.read(
        files, reading, carried, split, "amounts" if is_regressor else "labels", learns_without_group(estimator)
    )
    estimator.set_params(**table.model_settings)

    estimator.fit(table.X_to_fit, table.y, table.sample_weight)
    trial = (
        trial_audit(estimator, table, method.hold_out, method.random_state, method.adverse) if method.hold_out else None
    )
    note_source(estimator, table, method.adverse)
    save(estimator, model)
    if output.json != "-":
        emit(describe(estimator, table) + ("\n" if trial is None else "\n\n"))
    if trial is not None:
        output.deliver(trial)
    say(f"Wrote {model}")
