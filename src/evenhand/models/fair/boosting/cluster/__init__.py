"""A fit on a Dask cluster, in the order of its steps. Only sums and bounded samples reach the client.

`partitions` lines up X, y and the weights, and `reading` learns the columns, groups and labels from all of them.
`dealing` moves the rows to the `workers`, each of which holds a `shard`, and splits them into parts. `network` joins
the workers by LightGBM's data-parallel learner, and `machines` offers them to the rounds of boosting.
"""

from evenhand.models.fair.boosting.cluster.dealing import dealt
from evenhand.models.fair.boosting.cluster.machines import ManyMachines
from evenhand.models.fair.boosting.cluster.partitions import partitions_of
from evenhand.models.fair.boosting.cluster.reading import PartitionReader

__all__ = ["ManyMachines", "PartitionReader", "dealt", "partitions_of"]
