"""From a model and readings to the meters that are worth a visit."""

from dataclasses import dataclass

import pandas as pd

from etd.detector.batch import MeterChunks, Population
from etd.detector.lookout import SCORED, TOO_LITTLE_DATA, Lookout
from etd.field.background import NO_BACKGROUND, Background
from etd.field.choose import choose_visits, least_probability, with_gain, with_standings
from etd.field.customers import prices
from etd.field.feeders import FeederReport, feeder_report, raise_suspects
from etd.field.labels import labelled_population
from etd.field.meter_ids import match_ids
from etd.field.settings import PlanSettings
from etd.field.standing import CANDIDATE, LEFT_OUT, PENDING, after_inspections, bar
from etd.field.survey import Survey, survey
from etd.meters import is_among


@dataclass(frozen=True)
class Shortlist:
    meters: pd.DataFrame
    """A row for every meter, best first, with its `expected_gain` and its `standing`."""
    scores: pd.DataFrame
    """The same meters, with estimates that still hold what earlier inspections settled."""
    candidates: pd.DataFrame
    """The rows of the meters that nothing barred."""
    visits: pd.DataFrame
    """The rows that were chosen, with `visit` and `chosen_by`."""
    least_probability: float
    unknown_to_leave_out: list[str]
    """Ids on the list of meters to leave out that match no meter."""
    survey: Survey
    population: Population
    feeders: FeederReport | None


def _with_balance(
    meters: pd.DataFrame, source: MeterChunks, settings: PlanSettings, background: Background
) -> tuple[pd.DataFrame, FeederReport | None]:
    if not (network := background.network):
        return meters.assign(is_from_balance=False), None
    feeders = feeder_report(source.chunks(), network, settings.technical_loss)
    # The transformers' own file may lie among the exports.
    is_transformer = is_among(meters["meter_id"], network.transformers.ids)
    is_transformer &= ~is_among(meters["meter_id"], network.transformer_of.index)
    meters = raise_suspects(meters[~is_transformer], feeders.suspects)
    return meters, feeders.agreeing_with(meters)


def _pending_ids(pending: pd.DataFrame, found: Survey, lapse_days: int) -> pd.Series:
    """Time is told by the readings and not by the clock, so the same files give the same plan."""
    waited = (found.dates[-1] - pending["last_reading"]).clip(lower=pd.Timedelta(0))
    return pending["meter_id"][waited < pd.Timedelta(days=lapse_days)]


def shortlist(
    model: Lookout,
    source: MeterChunks,
    settings: PlanSettings,
    background: Background = NO_BACKGROUND,
) -> Shortlist:
    """Choose the visits. Memory holds a chunk of readings, and a row for each meter.

    Every meter is scored, unless the background has a survey.
    """
    earlier = background.survey
    population = labelled_population(
        model, source, background.outcomes, earlier.peers if earlier else None
    )
    found = earlier or survey(model, population)
    priced = found.meters.assign(
        tariff=prices(found.attributes, settings.tariff_column, settings.tariff),
        visit_cost=prices(found.attributes, settings.visit_cost_column, settings.visit_cost),
    )
    scores, feeders = _with_balance(priced, source, settings, background)
    meters, ids = scores.assign(standing=CANDIDATE), scores["meter_id"]
    matches = match_ids(background.leave_out, ids)
    meters = bar(meters, ids.isin([name for each in matches.values() for name in each]), LEFT_OUT)
    meters = after_inspections(meters, background.outcomes, found.last_day, settings.revisit_days)
    if background.pending is not None:
        pending = _pending_ids(background.pending, found, settings.lapse_days)
        meters = bar(meters, ids.isin(pending), PENDING)
    meters = with_gain(bar(meters, meters["status"] != SCORED, TOO_LITTLE_DATA), settings)

    candidates = meters[meters["standing"] == CANDIDATE]
    visits = choose_visits(candidates, settings, found.last_day)
    least = least_probability(candidates, settings)
    return Shortlist(
        meters=with_standings(meters, visits, settings, least),
        scores=scores,
        candidates=candidates,
        visits=visits,
        least_probability=least,
        unknown_to_leave_out=[typed for typed, each in matches.items() if not each],
        survey=found,
        population=population,
        feeders=feeders,
    )
