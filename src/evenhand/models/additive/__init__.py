"""A fitted model as a sum of trees and slopes, from which reasons are worked out and exports are written."""

from evenhand.models.additive.booster_text import Coding, booster_text
from evenhand.models.additive.describing import ADDITIVE_MODELS, as_additive, group_number
from evenhand.models.additive.terms import BEYOND, AdditiveModel, Fork, Leaf, Slope, all_codes, flattened

__all__ = ["ADDITIVE_MODELS", "BEYOND", "AdditiveModel", "Coding", "Fork", "Leaf", "Slope"]
__all__ += ["all_codes", "as_additive", "booster_text", "flattened", "group_number"]
