"""A report as plain data, and its renderers. Each renderer is the one place that escapes users' text for its medium."""

from typing import TYPE_CHECKING

import lazy_loader

from evenhand.report.charts.bars import Bar, bar_chart
from evenhand.report.charts.canvas import (
    CHART_WIDTH,
    MAX_CHART_ROWS,
    Chart,
    percent_tick,
    plain,
    series_style,
    to_figure,
)
from evenhand.report.charts.dots import Dot, DotPanel, dot_chart
from evenhand.report.charts.lines import Line, LinePanel, line_chart
from evenhand.report.charts.pictures import picture_chart
from evenhand.report.charts.points import Point, point_chart
from evenhand.report.document import Block, Bullets, Document, Exhibit, LoneChart, Paragraph, Section, Table
from evenhand.report.frames import tidy_frame
from evenhand.report.numbers import Cell, Interval, Number, OutOf, Style, percent, with_interval
from evenhand.report.provenance import Provenance, left_out, records_settings, settings_table
from evenhand.report.record_result import RecordResult, shown_fields
from evenhand.report.reportable import Reportable, check_report_format

# Importing rich or Jinja would slow the start of every audit, whether or not it is printed.
if TYPE_CHECKING:
    from evenhand.report.html import escaping_environment
    from evenhand.report.terminal import print_document, to_text
else:
    __getattr__, _, _ = lazy_loader.attach(
        __name__, submod_attrs={"html": ["escaping_environment"], "terminal": ["print_document", "to_text"]}
    )
