"""The classifiers inside a model: the built-in ones, and a user's own."""

from evenhand.models.learners.builtin import AnyLearner, prepare_learner
from evenhand.models.learners.column_settings import has_positions
from evenhand.models.learners.fitted_columns import names_learnt
from evenhand.models.learners.given_scores import RESPONSES, PrefitModel, about_seen_rows, fitted_elsewhere
from evenhand.models.learners.logistic import LogisticLearner
from evenhand.models.learners.outcome_settings import is_monotone, without_outcome_settings
from evenhand.models.learners.parts import BOOSTERS, columns_named, library_of
from evenhand.models.learners.score_column import check_score_column, column_scores
from evenhand.models.learners.training import asked, fitted_copy, is_fitted_model, own_errors
from evenhand.models.learners.trees import TreeLearner, import_lightgbm, tree_probability, tree_settings
from evenhand.models.learners.weights import as_people, objective_shares
from evenhand.models.learners.wrapped import Learner
