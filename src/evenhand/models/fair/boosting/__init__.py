"""`FairBoostingClassifier`: `rounds` grows the trees under the pushes of the limits.

The rows are in a `share` on each of the `machines`: one, or the workers of a `cluster`.
`inputs` gives LightGBM its columns, and `text` makes an ordinary model of the result.
"""
