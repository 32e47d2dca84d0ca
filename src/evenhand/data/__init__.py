"""The one way from a table to people: files, the codebook, the streamed aggregation and the in-memory data set."""

from evenhand.data.answers import with_two_or_more
from evenhand.data.arrays import (
    as_array,
    as_column,
    as_table,
    check_same_order,
    column_beside,
    groups_table,
    read_weights,
    table_of,
)
from evenhand.data.codebook import Bins, Codebook, Filter, WeightKind, band_names, require_sensitive
from evenhand.data.column import Codes, Column, Library, Numbers, Storage, code_type, is_pandas
from evenhand.data.controls import Control, ControlledRows, ControlReader
from evenhand.data.dataset import Dataset, read_dataset, read_sampling
from evenhand.data.decoding import blanked, decoded
from evenhand.data.derived.counts import CountTable
from evenhand.data.derived.funnel import MAX_STAGES, Funnel
from evenhand.data.derived.shortlist import Shortlist
from evenhand.data.design import Design, Sampling, Sparse, sparse
from evenhand.data.doubts import group_question, is_non_answer, may_be_non_answer
from evenhand.data.draws import advice_on_counts, ask_if_counts, merged_copies, require_counts, require_units
from evenhand.data.files.dates import TIME_OF_DAY, as_kept_by, read_dates
from evenhand.data.files.excel_writing import add_sheet, check_extent, open_workbook
from evenhand.data.files.file_table import FileTable
from evenhand.data.files.locating import locate, paths_in
from evenhand.data.files.options import ReadOptions
from evenhand.data.files.preview import ColumnValues, Preview, preview
from evenhand.data.files.whole import batches, read_whole
from evenhand.data.files.writing import check_table_format, holds_types, stacked, write_table
from evenhand.data.groups import FEW_VALUES, UNKNOWN, Grouping, group_label, group_values, looks_like_identifier
from evenhand.data.hashing import Hashes, combined, merged, number_bits, row_hashes, text_bits, uniform
from evenhand.data.identifiers import about_ids_in_splits, is_in_doubt, is_no_feature
from evenhand.data.images import image_array, image_table
from evenhand.data.intersections import NO_GROUP, GroupKey, Groups, has_group, require_groups
from evenhand.data.labels import MISSING, Labels, find_value, truth_of
from evenhand.data.numbers import DecimalMark, NotNumbersError, plain_number, read_numbers, with_inferred_type
from evenhand.data.pixels import Shape, check_same_images, image_shape, is_pixel
from evenhand.data.probabilities import Probabilities
from evenhand.data.rows import Rows, tidy_count
from evenhand.data.splitting import counts_people, members_of, split_rows
from evenhand.data.streaming.amounts import Formula, Ruler, amount_key, with_formula
from evenhand.data.streaming.attributes import attribute_groups, comparable_groups
from evenhand.data.streaming.cells import Cells, GroupSums, aggregate
from evenhand.data.streaming.count_columns import ask_about_counts
from evenhand.data.streaming.dimensions import Dimension, attribute_dimension, category_dimension, part_dimension
from evenhand.data.streaming.drawing import about_design
from evenhand.data.streaming.keys import Key
from evenhand.data.streaming.moments import Estimator, ProbabilityRows, Sandwich
from evenhand.data.streaming.parts import MAX_PARTS, split_cells
from evenhand.data.streaming.quantiles import EXACT_ROWS, holds_numbers, median, number_histogram, score_key
from evenhand.data.streaming.repeats import about_repeated_ids
from evenhand.data.streaming.sources import FrameSource, Input, Source, open_source
from evenhand.data.sums import CELLS, Sums
from evenhand.data.table import DataTable
from evenhand.data.targets import default_positive, label_positions, read_target, warn_of_assumed_positive
from evenhand.data.training import OutcomeKind, TrainingSet, read_training_set
