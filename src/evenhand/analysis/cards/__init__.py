"""A model card, from what a fitted model holds."""
