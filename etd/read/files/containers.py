"""Opening a file as tables: delimited text, parquet, or a workbook's sheets."""

import csv
import io
import zipfile
from datetime import date, timedelta
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from etd.errors import EtdError
from etd.read.files.inputs import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, InputFile
from etd.read.files.parquet_table import ParquetTable
from etd.read.files.table import CellTable
from etd.read.files.text_table import TextTable
from etd.read.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, unpacked_limit


def _cell_text(cell: object) -> str:
    if isinstance(cell, date) and cell.year <= 1900:
        # Excel stores the time 24:00 as the first day of its calendar.
        cell = timedelta(days=1, hours=getattr(cell, "hour", 0))
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, CellError):
        return f"error {cell.value}"
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _check_workbook_size(file: InputFile, stream: IO[bytes]) -> None:
    if zipfile.is_zipfile(stream):
        size = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
        if size > min(MAX_WORKBOOK_BYTES, unpacked_limit(file.path.stat().st_size)):
            raise EtdError(f"{file}: the workbook unpacks to more than the limit. Save it as CSV.")
    stream.seek(0)


def _sheets(file: InputFile) -> tuple[list[CellTable], list[str]]:
    with file.open() as stream:
        _check_workbook_size(file, stream)
        try:
            workbook = CalamineWorkbook.from_filelike(stream)
            listed = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            hidden = [sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible]
            sheets = [
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in listed
                if sheet.name not in hidden
            ]
        except CalamineError as error:
            raise EtdError(f"{file}: not a workbook, or a damaged one ({error}).") from None
    tables: list[CellTable] = []
    for sheet in sheets:
        if sheet.height * sheet.width > MAX_WORKBOOK_CELLS:
            raise EtdError(f"{file}: a sheet has more than {MAX_WORKBOOK_CELLS:,} cells.")
        text, rows = io.StringIO(), sheet.to_python(False, preserve_errors=True)
        csv.writer(text).writerows(map(_cell_text, row) for row in rows)
        if text.getvalue().strip(' ,"\r\n'):
            tables.append(TextTable(file, "utf-8", text.getvalue().encode()))
            tables[-1].sheet = sheet.name
    if not tables:
        raise EtdError(f"{file}: the workbook has no visible sheet with anything in it.")
    return tables, hidden


def open_tables(file: InputFile, encoding: str) -> tuple[list[CellTable], list[str]]:
    """The file's table, or one for each visible filled sheet; and the names of hidden sheets."""
    suffix = file.unpacked_name.suffix.lower()
    if not file.path.stat().st_size:
        raise EtdError(f"{file}: the file is empty.")
    if suffix in WORKBOOK_SUFFIXES:
        return _sheets(file)
    return [ParquetTable(file) if suffix in PARQUET_SUFFIXES else TextTable(file, encoding)], []
