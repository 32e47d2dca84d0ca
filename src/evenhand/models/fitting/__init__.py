"""What the solvers share: the problem, folds, cross-fitting, calibration and the certificate."""

from evenhand.models.fitting.attributes import AttributeLimit, LimitsSetting, attribute_limits, stated_limits
from evenhand.models.fitting.calibration import fit_platt
from evenhand.models.fitting.certificate import (
    Certificate,
    HeldOutTest,
    certify,
    certify_all,
    keeps_every_cell,
    set_aside,
    share_to_test,
    tightened,
)
from evenhand.models.fitting.cross_fitting import BinaryModel, Target, cross_fit, fit_each
from evenhand.models.fitting.estimators import CostSensitiveClassifier, LimitedClassifier
from evenhand.models.fitting.folds import Folds, hold_out, stratified_folds, take_rows
from evenhand.models.fitting.monotony import broken_monotony
from evenhand.models.fitting.optimism import Validation, effective_sizes, expected_gap
from evenhand.models.fitting.problem import CONSTRAINTS, Constraint, Limit, Problem, is_symmetric, outcome_sizes
from evenhand.models.fitting.tallies import LimitTally
from evenhand.models.fitting.triviality import triviality
from evenhand.models.fitting.volume import nearest_threshold, threshold_for
from evenhand.models.fitting.yardstick import NarrowingClassifier
