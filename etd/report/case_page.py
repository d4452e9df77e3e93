"""One meter's sheet as a self-contained page, with its back-bill if there is one."""

from pathlib import Path

from etd.field.customers import address_columns
from etd.field.inquiry import Inquiry
from etd.field.spreadsheet import write_spreadsheet
from etd.files import marked_kind, table_kind, write_text
from etd.report.pages import field_templates
from etd.report.visit_sheet import chart_data, sheets_data, shown_attributes

BILL_COLUMNS = [
    *("meter_id", "month", "periods", "change"),
    *("expected_kwh", "recorded_kwh", "missing_kwh", "amount"),
]
PAGE, BILL = "index.html", "back_bill.csv"
FILES = {
    PAGE: marked_kind("a case sheet", "<title>Case sheet"),
    BILL: table_kind("a back-bill", BILL_COLUMNS),
}


def write_case(inquiry: Inquiry, folder: Path, has_prices: bool) -> list[Path]:
    """Returns the files written. Without prices, the sheet's ticket holds none."""
    meter = inquiry.meter
    name = meter["meter_id"].item()
    if not has_prices:
        meter = meter.assign(tariff=float("nan"), visit_cost=float("nan"))
    texts = shown_attributes(inquiry.attributes)
    (sheet,) = sheets_data(meter, texts, {name: inquiry.case}, inquiry.summary)
    page = (
        field_templates()
        .get_template("case_page.html")
        .render(
            inquiry=inquiry,
            summary=inquiry.summary,
            bill=inquiry.bill,
            attributes=texts.columns.tolist(),
            address=", ".join(filter(None, texts.loc[name, address_columns(texts)])),
            sheet=sheet,
            charts=[[name, chart_data(inquiry.case)]],
        )
    )
    write_text(folder / PAGE, page)
    if not inquiry.bill:
        return [folder / PAGE]
    write_spreadsheet(inquiry.bill.months.assign(meter_id=name)[BILL_COLUMNS], folder / BILL)
    return [folder / PAGE, folder / BILL]
