"""A back-test: train on what was known before a date, and plan among the meters inspected later."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etd.detector.batch import EVERY_METER, MeterChunks, Shard, train_source
from etd.detector.features.panel import cut, reading_ends
from etd.detector.features.totals import totals_kwh
from etd.detector.lookout import SCORED, Lookout
from etd.errors import EtdError
from etd.field.background import Background
from etd.field.labels import label_meters
from etd.field.meter_ids import match_ids
from etd.field.settings import PlanSettings
from etd.field.shortlist import shortlist
from etd.meters import Meters, is_among
from etd.windows import mean, ratio

DROP_DAYS, DROP_MONTHS = (28, 365), (3, 12)
"""The drop rule compares a recent span with the span before it."""


@dataclass(frozen=True)
class Backtest:
    start: np.datetime64
    settings: PlanSettings
    model: Lookout
    inspected: pd.DataFrame
    """By meter id, the meters that could be chosen: each one's first inspection from `start` on.

    It has the plan's columns, and the inspection's `date`, `label` and `recovered_kwh`.
    """
    attributes: pd.DataFrame
    """For the same meters."""
    lists: dict[str, pd.Index]
    """The ids that the `plan`, the `drop_rule` and the `utility` would have visited."""
    has_own_list: bool


@dataclass(frozen=True)
class _Changed:
    """A source whose chunks pass through `change`."""

    source: MeterChunks
    change: Callable[[Meters], Meters]

    def __len__(self) -> int:
        return len(self.source)

    def chunks(self, *, shard: Shard = EVERY_METER) -> Iterator[Meters]:
        return map(self.change, self.source.chunks(shard=shard))


def _only_before(meters: Meters, dates: np.ndarray | np.datetime64) -> Meters:
    """Cut at the dates, labels included. A label with no date may be a later one, so it goes."""
    earlier = replace(meters.before(dates), labels=np.full(len(meters), np.nan, np.float32))
    return earlier.with_inspections(earlier.inspections)


def known_before(meters: Meters, start: np.datetime64) -> Meters:
    """The meters as an export made on that day would have held them."""
    earlier, (columns,) = _only_before(meters, start), meters.columns_before(np.array([start]))
    if not columns:
        raise EtdError(f"There are no readings before {start} to train on. Give a later --from.")
    is_estimated = None if earlier.is_estimated is None else earlier.is_estimated[:, :columns]
    return replace(earlier, kwh=earlier.kwh[:, :columns], is_estimated=is_estimated)


def _first_inspections(meters: Meters, start: np.datetime64) -> pd.DataFrame:
    later = meters.inspections[meters.inspections["date"] >= start]
    # Of two results on one day, the theft counts.
    later = later.sort_values(["date", "label"], ascending=[True, False])
    return later.drop_duplicates("meter_id").astype({"meter_id": "str"}).set_index("meter_id")


def _before_visits(meters: Meters, start: np.datetime64) -> Meters:
    """Each meter as it was when its first inspection from `start` on began, without the result."""
    dates = _first_inspections(meters, start)["date"].reindex(meters.ids).to_numpy("M8[D]")
    return replace(_only_before(meters, dates), inspected_on=dates)


def _drops(meters: Meters) -> pd.DataFrame:
    """Each meter's recent use as a share of its earlier use, and the fall in kWh a period."""
    totals = totals_kwh(meters.by_day)
    recent, earlier = DROP_MONTHS if meters.is_monthly else DROP_DAYS
    recent = min(recent, max(totals.shape[1] // 3, 1))
    latest = cut(totals, np.arange(len(meters)), reading_ends(totals), recent + earlier)
    before, after = mean(latest[:, :earlier]), mean(latest[:, earlier:])
    return pd.DataFrame({"kept": ratio(after, before), "change": after - before}, meters.ids)


def _later_inspections(
    source: MeterChunks, start: np.datetime64
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The inspections to test on with their drops, their meters' attributes, and the other ids."""
    tables, attributes, others, dates = [], [], [], []
    for chunk in source.chunks():
        later = _first_inspections(chunk, start)
        is_inspected = is_among(chunk.ids, later.index)
        visited = _before_visits(chunk.take(is_inspected), start)
        tables.append(_drops(visited).join(later))
        attributes.append(visited.attributes.set_axis(visited.ids))
        others += chunk.ids[~is_inspected].tolist()
        dates.append(chunk.inspections["date"].max())
    if pd.isna(last := pd.Series(dates, dtype="M8[s]").max()):
        raise EtdError(
            "A back-test needs inspections with dates and results, and these files have none. "
            "Give a table of ids, dates and results with --labels, or a store with --outcomes."
        )
    if last < start:
        raise EtdError(
            f"No meter was inspected from {start} on: the last inspection was on "
            f"{last:%Y-%m-%d}. Give an earlier --from."
        )
    return pd.concat(tables), pd.concat(attributes), others


def _utility_order(inspected: pd.DataFrame, own_list: Sequence[str] | None) -> pd.Index:
    """The utility's own ranking, or else its inspections in the order that it made them."""
    if own_list is None:
        return inspected.sort_values("date", kind="stable").index
    matches = match_ids(own_list, inspected.index)
    ids = pd.Index([name for each in matches.values() for name in each]).unique()
    if ids.empty:
        raise EtdError(
            "No meter on the utility's own list is among those inspected from --from on."
        )
    return ids


def run_backtest(
    source: MeterChunks,
    start: np.datetime64,
    settings: PlanSettings,
    outcomes: pd.DataFrame | None = None,
    own_list: Sequence[str] | None = None,
) -> Backtest:
    """Train before the day `start`, and plan as `etd plan` does among the later inspections.

    `outcomes` are crews' findings, as `read_outcomes` gives them, beside the source's own labels.
    `own_list` is the utility's own ranking of meter ids, best first.
    """
    if outcomes is not None:
        source = _Changed(source, lambda chunk: label_meters(chunk, outcomes))
    later, attributes, others = _later_inspections(source, start)
    # Ids and the order of a file can follow the labels, so ties are broken by lot.
    later = later.sample(frac=1, random_state=settings.seed)
    utility = _utility_order(later, own_list)
    model = train_source(source, settings.seed, lambda chunk: known_before(chunk, start))
    # The other meters stay in as peers. Those that can be chosen were visited, so none rests.
    chosen = shortlist(
        model,
        _Changed(source, lambda chunk: _before_visits(chunk, start)),
        settings.model_copy(update={"revisit_days": 0}),
        Background(leave_out=others),
    )
    planned = chosen.meters.set_index("meter_id")
    inspected = later.join(planned[planned.columns.difference(later.columns)])
    inspected["is_scored"] = inspected["status"] == SCORED
    inspected["recovered_kwh"] = np.nan
    if outcomes is not None:
        recovered = outcomes.groupby(["meter_id", "date"])["recovered_kwh"].max()
        visits = pd.MultiIndex.from_arrays([inspected.index, inspected["date"]])
        inspected["recovered_kwh"] = recovered.reindex(visits).to_numpy(float)
    lists = {
        "plan": pd.Index(chosen.visits["meter_id"]),
        "drop_rule": later.sort_values(["kept", "change"]).index[: settings.visits],
        "utility": utility[: settings.visits],
    }
    return Backtest(
        start=start,
        settings=settings,
        model=model,
        inspected=inspected,
        attributes=attributes.loc[inspected.index],
        lists=lists,
        has_own_list=own_list is not None,
    )
