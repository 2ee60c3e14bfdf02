"""Workbooks for tests."""

import io

import xlsxwriter


def workbook(*sheets, corner=(0, 0), **options):
    """The bytes of a workbook with these sheets, each a list of rows."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy", **options}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for row, cells in enumerate(rows, corner[0]):
                sheet.write_row(row, corner[1], cells)
    return file.getvalue()
