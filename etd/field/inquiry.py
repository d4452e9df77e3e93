"""An inquiry into one meter, for a tip-off or a confirmed theft: its case, and its back-bill."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from etd.detector.lookout import SCORED
from etd.errors import EtdError
from etd.field.back_bill import BackBill, BillTerms, back_bill
from etd.field.background import InputFiles
from etd.field.cases import Case, collect_readings, make_cases
from etd.field.customers import is_demo_town
from etd.field.feeders import ESTIMATES
from etd.field.meter_ids import match_ids
from etd.field.outcomes import visit_table
from etd.field.plan import describe_readings, described_attributes
from etd.field.plan_folder import ALL_METERS, read_summary
from etd.field.settings import PlanSettings
from etd.field.shortlist import Shortlist, shortlist
from etd.field.spreadsheet import unescape
from etd.field.standing import BARS, EXPLANATIONS


@dataclass(frozen=True)
class Inquiry:
    meter: pd.DataFrame
    """The meter's one row of the shortlist."""
    attributes: pd.DataFrame
    case: Case
    standing: list[str]
    """Sentences on why the meter is or is not on the list."""
    visits: pd.DataFrame
    """What crews have found at it, by date."""
    bill: BackBill | None
    summary: dict[str, Any]

    @property
    def is_confirmed(self) -> bool:
        """Whether a crew found theft or a fault since the back-bill's start."""
        return self.bill is not None and len(_found_since(self.visits, self.bill.terms)) > 0

    def sentences(self) -> list[str]:
        """Where the meter stands, what crews found at it, and its back-bill or how to get one."""
        meter = self.meter.iloc[0]
        chance = f"Its probability of tampering is now {meter['probability']:.1%}."
        lines = [
            f"{chance if meter['status'] == SCORED else ''} {meter['evidence']}".strip(),
            *self.standing,
            *(
                f"Visit of {visit['date']:%Y-%m-%d}: {visit['outcome']}. {visit['note']}".strip()
                for visit in self.visits.to_dict("records")
            ),
        ]
        if bill := self.bill:
            lines.append(
                f"Back-bill from {bill.first_day} to {bill.last_day}: {bill.missing_kwh:,.0f} kWh "
                f"(range {bill.missing_kwh_low:,.0f} to {bill.missing_kwh_high:,.0f}), "
                f"worth {bill.amount:,.2f}."
            )
        elif (self.visits["outcome"] == "theft").any():
            lines.append(
                "A crew found theft. For a back-bill, confirm when it began with --theft-start. "
                f"The readings suggest {str(meter['start_date'])[:10]}."
            )
        return lines


def _found_since(visits: pd.DataFrame, terms: BillTerms) -> pd.Series:
    """The days on which crews found theft or a fault, after the theft's start."""
    found_on = visits["date"][visits["outcome"].isin(["theft", "fault"])]
    return found_on[found_on > pd.Timestamp(terms.theft_start)]


def _find_meter(typed: str, meters: pd.DataFrame) -> str:
    match match_ids([typed], meters["meter_id"])[typed]:
        case [name]:
            return name
        case []:
            example = meters["meter_id"].min()
            raise EtdError(
                f"The readings have no meter '{typed}'. Their ids look like '{example}'."
            )
        case names:
            raise EtdError(f"'{typed}' could be any of the meters {', '.join(names)}.")


def _standing_in_plan(name: str, folder: Path) -> list[str]:
    summary = read_summary(folder)
    table = pd.read_csv(folder / ALL_METERS, dtype=str, keep_default_na=False)
    return [
        f"Plan {summary['plan']}: {EXPLANATIONS[row['standing']].format(**summary['settings'])} "
        f"Its probability was {float(row['probability']):.1%}, where a visit needed "
        f"{summary['least_probability']:.0%}, and its expected gain was "
        f"{float(row['expected_gain']):,.0f}."
        for row in table[table["meter_id"].map(unescape) == name].to_dict("records")
    ] or [f"Plan {summary['plan']} was made without this meter's readings."]


def _standing_now(name: str, chosen: Shortlist, settings: PlanSettings) -> str:
    standing = chosen.meters.set_index("meter_id")["standing"][name]
    if standing in BARS:
        return f"A new plan: {EXPLANATIONS[standing].format(**settings.model_dump())}"
    ranked = chosen.candidates["meter_id"].tolist()
    return (
        f"A new plan: it ranks {ranked.index(name) + 1:,} among the {len(ranked):,} meters that "
        f"could be on the list, by {settings.rank_by}."
    )


def inquire(
    files: InputFiles,
    typed_id: str,
    settings: PlanSettings,
    plan_folder: Path | None = None,
    terms: BillTerms | None = None,
) -> Inquiry:
    """Without an end of its own, a back-bill ends on the day that a crew found the theft."""
    with files.open() as (model, source, background):
        chosen = shortlist(model, source, settings, background)
        name = _find_meter(typed_id, chosen.meters)
        readings = collect_readings(chosen.population, chosen.meters, [name], settings.seed)
    # The sheet shows the whole loss, also what a crew has since found.
    meter = chosen.meters[chosen.meters["meter_id"] == name]
    meter = meter.assign(settled_kwh=0.0, **chosen.scores.loc[meter.index, ESTIMATES])
    outcomes = visit_table([]) if background.outcomes is None else background.outcomes
    visits, bill = outcomes[outcomes["meter_id"] == name], None
    if terms:
        found_on = _found_since(visits, terms)
        if not terms.theft_end and len(found_on):
            terms = terms.model_copy(update={"theft_end": found_on.min().date()})
        others_kwh = readings.pool_kwh[readings.pool_ids != name]
        bill = back_bill(readings.meters, others_kwh, terms, meter["tariff"].item())
    in_plan = _standing_in_plan(name, plan_folder) if plan_folder else []
    attributes = described_attributes(chosen, [name], background)
    return Inquiry(
        meter=meter,
        attributes=attributes,
        case=make_cases(model, chosen.population, readings, meter)[name],
        standing=[*in_plan, _standing_now(name, chosen, settings)],
        visits=visits,
        bill=bill,
        summary=describe_readings(model, chosen, is_demo_town(attributes)),
    )
