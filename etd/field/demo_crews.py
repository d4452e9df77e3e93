"""Made-up crews, who fill in a visit list with what they would find in the demo town."""

import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from etd.datasets.town import TRUTH
from etd.errors import EtdError
from etd.field.spreadsheet import write_spreadsheet
from etd.files import FileKind
from etd.read.tables import read_table

NO_ACCESS_SHARE = 0.1


class DemoCrews:
    def __init__(self, town: Path) -> None:
        self._town = town
        self._truth = read_table(town / TRUTH).set_index("meter_id")
        self.filled_kind = FileKind("a list that the demo filled in", self._is_own_work)

    def _findings(self, visits: pd.DataFrame) -> pd.DataFrame:
        found = self._truth.loc[visits["meter_id"]].set_axis(visits.index)
        plan_day = visits["ticket"].str.removeprefix("plan=").str[:10]
        luck = (plan_day + visits["meter_id"]).map(lambda text: zlib.crc32(text.encode()) / 2**32)
        outcome = found["outcome"].mask(luck < NO_ACCESS_SHARE, "no access")
        days = pd.to_datetime(plan_day) + pd.to_timedelta(1 + np.arange(len(visits)) % 5, "D")
        columns = {
            "outcome": outcome,
            "visit_date": days.dt.strftime("%Y-%m-%d"),
            "recovered_kwh": found["hidden_kwh"].where(outcome == "theft", ""),
            "note": "",
            "fraud_kind": found["story"].where(outcome == "theft", ""),
        }
        return pd.DataFrame(columns)

    def _is_own_work(self, path: Path) -> bool:
        with suppress(EtdError, KeyError, ValueError):
            visits = read_table(path)
            findings = self._findings(visits).filter(visits.columns)
            return "outcome" in visits and bool(
                (visits[findings.columns] == findings).all(axis=None)
            )
        return False

    def fill(self, visit_list: Path, target: Path) -> None:
        visits = read_table(visit_list)
        if "ticket" not in visits or not visits["meter_id"].isin(self._truth.index).all():
            raise EtdError(f"{visit_list}: is not a plan for the demo in {self._town}.")
        # Signed numbers are written as numbers, or they would be escaped as formulas.
        signed = visits.filter(["expected_gain", "latitude", "longitude"]).apply(pd.to_numeric)
        write_spreadsheet(visits.assign(**signed, **self._findings(visits)), target, "utf-8-sig")
