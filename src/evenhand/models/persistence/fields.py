"""What a saved file calls each class and each field. These names are the format, and no other class can be loaded.

A class may move or be renamed if its path here follows it. A word ``old=new`` stores the attribute ``new`` under the
name ``old``. Any other change needs a step in `upgrades`. A class is imported only when a file needs it.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from evenhand.core import InputError, quoted
from evenhand.models.registry import MODELS

#: For each record of settings or fitted state: its class, and its fields. The models are in `registry`.
RECORDS = {
    "Codebook": (
        "data.Codebook",
        "sensitive decision score threshold outcome positive weight others blank_is_negative "
        "missing merge bins decimal where exclude keep_rows keep_spellings categorical "
        "cluster person weight_kind survey_strata selected",
    ),
    "CategoryEncoding": ("models.base.encoding.CategoryEncoding", "codes commonest"),
    "DenseEncoder": ("models.base.encoding.DenseEncoder", "parts names origins"),
    "NumberEncoding": ("models.base.encoding.NumberEncoding", "fill center scale flagged"),
    "Feature": ("models.base.schema.Feature", "name kind storage has_missing levels spellings keep_spellings"),
    "Schema": ("models.base.features.Schema", "features library others"),
    "TrainingSummary": ("models.base.summary.TrainingSummary", "rows sizes positive_rates files outcome adverse notes"),
    "Groups": ("data.Groups", "keys"),
    "Learner": ("models.learners.wrapped.Learner", "estimator encoder"),
    "OwnColumns": ("models.learners.own_columns.OwnColumns", "names library categories"),
    "OwnCategories": (
        "models.learners.own_columns.OwnCategories",
        "values is_coded is_ordered is_closed blank are_numbers",
    ),
    "LogisticLearner": ("models.learners.logistic.LogisticLearner", "encoder coefficients"),
    "NaiveBayesLearner": ("models.learners.naive_bayes.NaiveBayesLearner", "edges prior evidence"),
    "TreeLearner": ("models.learners.trees.TreeLearner", "categorical booster"),
    "GroupRule": ("models.postprocessing.rule.GroupRule", "cuts chances hull"),
    "Rule": ("models.postprocessing.rule.Rule", "names groups counts constraint tolerance adverse"),
    "PrefitModel": ("models.learners.given_scores.PrefitModel", "estimator columns response positive encoder"),
    "Metric": ("models.lipschitz.similarity.Metric", "schema names weights scales function"),
    "Similarity": ("models.lipschitz.similarity.Similarity", "weights scales function"),
    "Descendant": (
        "models.causal.inputs.Descendant",
        "name family parents unknowns levels center scale parameters mechanism",
    ),
    "FairInputs": ("models.causal.inputs.FairInputs", "level kept descendants unused checks"),
    "LocationScale": (
        "models.causal.numbers.LocationScale",
        "form support mean_terms mean spread_terms spread reach shapes",
    ),
    "Support": ("models.causal.support.Support", "floor steps"),
    "Shapes": ("models.causal.numbers.Shapes", "columns cells pooled by_cell"),
    "Terms": ("models.causal.terms.Terms", "curved knots factors n_linear"),
    "ResidualCheck": ("models.causal.checks.ResidualCheck", "node against aspect where gap p_value fails cells"),
    "Parents": ("models.causal.inputs.Parents", "names encoder by_group"),
    "ImageTranslator": (
        "models.neural.translators.ImageTranslator",
        "shape width n_groups low high is_whole network offsets",
    ),
    "TableTranslator": ("models.neural.translators.TableTranslator", "layout width n_groups network"),
    "TableLayout": ("models.neural.table_layout.TableLayout", "encoder lows highs are_whole"),
    "Neighbors": ("models.contrastive.neighbors.Neighbors", "schema metric columns groups"),
    "CellModel": ("models.fair.joint.FactorModels", "outcome groups"),
    "GroupModel": ("models.fair.joint.GroupModel", "halves=dichotomies"),
    "YesNo": ("models.fitting.cross_fitting.BinaryModel", "learner share=base_rate"),
    "Certificate": ("models.fitting.certificate.Certificate", "certified reason rows_needed"),
    "HeldOutTest": ("models.fitting.certificate.HeldOutTest", "counts bounds confidence rows"),
    "Evidence": ("models.fair.joint.JointModel", "n_groups hidden blind aware"),
    "Reading": ("models.fair.joint.CalibratedFactors", "template=learner model=models line=calibration group_learner"),
    "FairCurve": ("models.persistence.upgrades.OneLimitCurve", "rules counts gains pricing=penalty adverse"),
    "Curve": ("models.fair.curve.Curve", "rules counts gains limits penalties design_effects adverse volume sizes"),
    "AttributeLimit": ("models.fitting.AttributeLimit", "constraint tolerance name attribute groups group_of"),
    "GivenOutcome": ("models.fair.given.GivenOutcome", "source labels probabilities center scale"),
    "BoosterInputs": ("models.fair.boosting.inputs.BoosterInputs", "columns categories"),
    "Pricing": ("models.fair.penalty.GapPenalty", "constraint errors"),
    "BoostingHistory": (
        "models.inprocessing.boosting.history.History",
        "groups learner_error alpha weights counts stop n_kept held_out_counts learner_counts",
    ),
    "CategoryBins": ("models.inprocessing.boosting.binning.CategoryBins", "bin_of"),
    "NumberBins": ("models.inprocessing.boosting.binning.NumberBins", "edges"),
    "LearnerEnsemble": ("models.inprocessing.boosting.learner_rounds.LearnerEnsemble", "learners alphas"),
    "TreeEnsemble": ("models.inprocessing.boosting.trees.TreeEnsemble", "bins splits starts votes importances shares"),
    "Estimate": ("metrics.Estimate", "value low high"),
    "TreeRegression": ("models.amounts.regressions.TreeRegression", "trees center scale"),
    "LeastSquaresRegression": ("models.amounts.regressions.LeastSquaresRegression", "encoder coefficients"),
    "WrappedRegression": ("models.amounts.regressions.WrappedRegression", "learner"),
    "Membership": ("models.amounts.membership.Membership", "learner models"),
    "MeanShift": ("models.amounts.shift.MeanShift", "intercept slope coefficients"),
    "QuantileMap": ("models.amounts.barycenter.QuantileMap", "knots targets level"),
}
_OF_EVERY_MODEL = (
    "attribute_use_ n_features_in_ input_columns_ sensitive_columns_ carried_columns_ required_columns_ "
    "numeric_columns_ n_unknown_group_ schema_ groups_ classes_ positive_ feature_names_in_ held_out_ "
    "training_ caveats_"
)
STORED = RECORDS | {row.name: (f"models.{row.name}", f"{_OF_EVERY_MODEL} {row.stored}") for row in MODELS}


def stored_class(name: str) -> type:
    """The class that a file calls by this name."""
    module, _, attribute = _entry(name)[0].rpartition(".")
    return getattr(import_module(f"evenhand.{module}"), attribute)


def stored_name(cls: type) -> str | None:
    """What a file calls this class, if it can hold one."""
    alike = (name for name, (path, _) in STORED.items() if path.endswith(f".{cls.__name__}"))
    return next((name for name in alike if stored_class(name) is cls), None)


def stored_fields(name: str) -> dict[str, str]:
    """For each field that a file holds of this class, the attribute that it fills."""
    pairs = (word.split("=") for word in _entry(name)[1].split())
    return {pair[0]: pair[-1] for pair in pairs}


def renamed(name: str, values: Mapping[str, Any], for_file: bool) -> dict[str, Any]:
    """Attributes under their names in a file, or the reverse. One that a user set on a model keeps its name."""
    names = stored_fields(name)
    if for_file:
        names = {attribute: field for field, attribute in names.items()}
    return {names.get(key, key): value for key, value in values.items()}


def _entry(name: str) -> tuple[str, str]:
    if name not in STORED:
        raise InputError(f"It holds a {quoted(name)}, which this version of Evenhand does not know. Upgrade Evenhand.")
    return STORED[name]
