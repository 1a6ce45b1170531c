"""Excel workbooks: which sheet holds the table, and its cells as a reader sees them."""

import csv
import io
from pathlib import Path
from typing import Any

from evalreport.errors import EvalReportError, empty, listing, unknown
from evalreport.sources.delimited import read_delimited
from evalreport.sources.dialect import HEAD_LINES, Dialect, IsKnownName
from evalreport.sources.table import Table

Rows = list[list[Any]]


def read_workbook(name: str, path: Path, sheet: str | None, is_known: IsKnownName) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise unknown(f"{name} has no sheet", sheet, book.sheet_names)
            worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            hidden = [each.name for each in worksheets if each.visible != SheetVisibleEnum.Visible]
            titles = [sheet] if sheet else [each.name for each in worksheets if each.name not in hidden]
            sheets = {title: _rows(book.get_sheet_by_name(title, load_merged_cells=True), is_known) for title in titles}
    except CalamineError as error:
        raise EvalReportError(f"{name} cannot be read as a workbook: {error}. Save it again as .xlsx.") from None
    filled = [title for title, rows in sheets.items() if rows]
    with_header = [title for title in filled if _header_row(sheets[title], is_known) is not None]
    if hidden and not sheet and not with_header:
        raise EvalReportError(
            f"{name}: no visible sheet has the usual column names. Choose one with --sheet: {listing(titles)}, or "
            f"the hidden {listing(hidden)}."
        )
    if not filled:
        raise empty(name)
    title, *others = with_header or filled
    if others:
        raise EvalReportError(f"{name} has several sheets: {listing([title, *others])}. Choose one with --sheet.")
    return read_delimited(name, _as_csv(sheets[title]), Dialect(), is_known)


def _header_row(rows: Rows, is_known: IsKnownName) -> int | None:
    return next((at for at, row in enumerate(rows[:HEAD_LINES]) if any(is_known(str(cell)) for cell in row)), None)


def _rows(sheet: Any, is_known: IsKnownName) -> Rows:
    """With a merged cell's value in each cell that it covers, unless it is a title or a column's name."""
    rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    header = _header_row(rows, is_known)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        is_alone_in_row = right > left and sum(cell != "" for cell in rows[top]) == 1
        is_heading = is_alone_in_row if header is None else top <= header
        if not is_heading:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _as_csv(rows: Rows) -> str:
    """So that sheets and text files are read by the same rules."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_shown, row) for row in rows)
    return text.getvalue()


def _as_shown(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return getattr(cell, "value", cell)  # an error cell, such as #REF!
