"""What every model is built from: the base classes, the records that they hand over, and encodings."""

from evenhand.models.base.abstention import AbstainingClassifier
from evenhand.models.base.blas import one_blas_thread
from evenhand.models.base.classifier import BaseClassifier
from evenhand.models.base.compiling import Threads, kernel
from evenhand.models.base.data import AmountData, People, TrainingData, design_effects
from evenhand.models.base.encoding import DenseEncoder, NumberEncoding, commonest_codes
from evenhand.models.base.engines import engine_of, refuse_to_fit
from evenhand.models.base.features import Features, Schema, feature_hashes, pixel_rows
from evenhand.models.base.model import AttributeUse, BaseModel, Columns, fitted_attributes
from evenhand.models.base.randomization import check_row_ids, randomized_decisions
from evenhand.models.base.regressor import BaseRegressor, check_regressor
from evenhand.models.base.representation import BaseRepresentation
from evenhand.models.base.safeguards import (
    ROUNDING,
    accuracies,
    check_cells,
    check_groups,
    is_collapsed,
    outcomes_compared,
    warn_if_collapsed,
)
from evenhand.models.base.schema import MISSING_CODE, UNSEEN_CODE, Feature
from evenhand.models.base.settings import (
    OBJECTIVES,
    ClassifierSettings,
    ColumnSettings,
    Objective,
    Seed,
    check_model_seed,
    checked_constraint,
    drawn_seed,
)
from evenhand.models.base.stopping import check_stop, watch
from evenhand.models.base.summary import TrainingSummary
from evenhand.models.base.synthetic import as_frame, made_up
from evenhand.models.base.tensors import Tensors
