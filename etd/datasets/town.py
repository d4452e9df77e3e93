"""A made-up utility for the tutorial: its exports, customers, events and network, and the truth."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from etd.datasets.demo import demo_homes
from etd.errors import EtdError
from etd.files import marked_kind, output_folder, write_text
from etd.simulate.frauds import FRAUDS

HISTORY_DAYS, WEEKS = 182, 2
METERS_EACH_STREET, STREETS_EACH_ROW = 20, 8
LOGGED_SHARE, IDLE_EVENT_SHARE = 0.6, 0.02
"""The shares of tampered and of all meters whose logs hold an event."""
TRUTH, NOTICE_FILE = "truth.csv", "README.txt"
NOTICE = """Everything in this folder is synthetic: `etd demo` made it up from a seed.
No meter, address or finding is real, and no figure from it says how etd does on real homes.

exports/       daily kWh: half a year up to week 1, then the week that follows
estimates.csv  what billing guessed for meters that could not be read
customers.csv  each account's place, status, tariff and dates
events.csv     the meters' own logs
transformers/  what the transformers delivered on the same days
feeder_map.csv which meter hangs on which transformer
truth.csv      what a crew would find; only `etd demo --fill` reads it
"""


class Story(NamedTuple):
    """What happens at some of the meters, from a day that is drawn for each."""

    share: float
    outcome: str
    """What a crew would find."""
    fraud: str | None = None
    """The function in `FRAUDS` that changes the readings."""
    event: str | None = None
    """What the meter may log on that day."""
    use: tuple[float, float] = (1, 1)
    """The range of the factor by which real use changes."""


STORIES = {
    "shunt": Story(0.012, "theft", "shunt", "cover_open"),
    "near bypass": Story(0.005, "theft", "near_bypass", "cover_open"),
    "full bypass": Story(0.004, "theft", "full_bypass", "power_loss"),
    "one phase unmetered": Story(0.004, "theft", "one_phase", "cover_open"),
    "magnet": Story(0.004, "theft", "magnet", "magnet"),
    "bypassed on some days": Story(0.008, "theft", "bypass_spells"),
    "reversed meter": Story(0.003, "theft", "reversed_meter", "reverse_flow"),
    "reconnected": Story(0.004, "theft"),
    "slowed before the data": Story(0.015, "theft", "shunt"),
    "dead": Story(0.005, "fault", "full_bypass"),
    "stuck": Story(0.005, "fault", "stuck_meter"),
    "empty": Story(0.01, "clean", use=(0.01, 0.03)),
    "fewer people": Story(0.02, "clean", use=(0.5, 0.8)),
    "new tenant": Story(0.01, "clean", use=(0.25, 0.6)),
    "solar panels": Story(0.006, "clean", use=(0.4, 0.7)),
    "disconnected": Story(0.004, "clean", use=(0, 0)),
    "estimated": Story(0.006, "clean"),
    "honest": Story(0, "clean"),
}


class Town:
    """Each array has a row for each meter, and `used` and `shown` a column for each day."""

    def __init__(self, count: int, seed: int) -> None:
        self.rng = np.random.default_rng([seed, 3])
        homes = demo_homes(count, HISTORY_DAYS + 7 * (WEEKS - 1), 1, seed)
        stories = [name for name, each in STORIES.items() for _ in range(round(each.share * count))]
        self.stories = self.rng.permutation(stories + ["honest"] * (count - len(stories)))
        self.starts = self.rng.integers(60, HISTORY_DAYS - 20, count)
        self.starts[self.stories == "slowed before the data"] = 0
        self.ids = pd.DataFrame({"meter_id": [f"{number + 1:07}" for number in range(count)]})
        self.street, self.house = np.divmod(np.arange(count), METERS_EACH_STREET)
        self.dates, self.used, self.shown = homes.dates, homes.kwh, homes.kwh.copy()
        for row in np.flatnonzero(self.stories != "honest"):
            story, since = STORIES[self.stories[row]], slice(self.starts[row], None)
            self.used[row, since] *= self.rng.uniform(*story.use)
            days = self.used[row, since, None]
            self.shown[row, since] = (FRAUDS[story.fraud](days, self.rng) if story.fraud else days)[
                :, 0
            ]
        self.is_since = np.arange(len(self.dates)) >= self.starts[:, None]
        self.is_unread = self.is_since & (self.stories == "estimated")[:, None]
        self.is_unread[:, HISTORY_DAYS:] = False

    def _weeks(self, folder: str, heads: pd.DataFrame, kwh: np.ndarray) -> dict[str, pd.DataFrame]:
        table = pd.DataFrame(kwh.astype(float).round(2), columns=self.dates.astype(str))
        weeks = np.split(np.arange(len(self.dates)), HISTORY_DAYS + 7 * np.arange(WEEKS - 1))
        return {
            f"{folder}/week{week}.csv": heads.join(table.iloc[:, days])
            for week, days in enumerate(weeks, start=1)
        }

    def exports(self) -> dict[str, pd.DataFrame]:
        places = zip(self.house + 1, self.street + 1, strict=True)
        heads = self.ids.assign(
            address=[f"{house} Demo Street {street}" for house, street in places]
        )
        return self._weeks("exports", heads, np.where(self.is_unread, np.nan, self.shown))

    def estimates(self) -> pd.DataFrame:
        """Billing guesses far too low, as it may for a new account."""
        rows, days = self.is_unread.nonzero()
        guess = 0.4 * self.used[:, :60].mean(axis=1, dtype=float)
        return self.ids.iloc[rows].assign(
            date=self.dates[days], kwh=guess[rows].round(2), read_type="E"
        )

    def customers(self) -> pd.DataFrame:
        def dated(*stories: str) -> np.ndarray:
            return np.where(np.isin(self.stories, stories), self.dates[self.starts].astype(str), "")

        cut_off_on = dated("disconnected", "reconnected")
        row, column = np.divmod(self.street, STREETS_EACH_ROW)
        is_large = self.used[:, :60].mean(axis=1) > 35
        return self.ids.assign(
            status=np.where(cut_off_on == "", "active", "disconnected"),
            status_date=cut_off_on,
            tariff_class=np.where(is_large, "business", "home"),
            price=np.where(is_large, 0.3, 0.25),
            move_in=dated("new tenant"),
            solar=dated("solar panels"),
            # The middle of the Atlantic, so that no real house is pointed at.
            latitude=(30 + 0.004 * row).round(5),
            longitude=(-40 + 0.005 * column + 0.0002 * self.house).round(5),
        )

    def events(self) -> pd.DataFrame:
        """Most tampering is logged when it starts. Some covers are opened for honest reasons."""
        count = len(self.ids)
        events = pd.Series([STORIES[name].event for name in self.stories])
        events = events.where(self.rng.random(count) < LOGGED_SHARE)
        is_idle = events.isna() & (self.rng.random(count) < IDLE_EVENT_SHARE)
        days = np.where(is_idle, self.rng.integers(HISTORY_DAYS, size=count), self.starts)
        stamps = self.dates[days] + self.rng.integers(24 * 60, size=count).astype("m8[m]")
        return self.ids.assign(timestamp=stamps, event=events.mask(is_idle, "cover_open")).dropna()

    def network(self) -> dict[str, pd.DataFrame]:
        load = pd.DataFrame(self.used).groupby(self.street).sum().to_numpy()
        usual = load.mean(axis=1, keepdims=True)
        technical = 0.01 * usual + self.rng.uniform(0.015, 0.04, usual.shape) * load**2 / usual
        supplied = (load + technical) * self.rng.normal(1, 0.002, load.shape)
        names = np.array([f"T{number + 1:03}" for number in range(len(load))])
        weeks = self._weeks("transformers", pd.DataFrame({"id": names}), supplied)
        return {**weeks, "feeder_map.csv": self.ids.assign(transformer=names[self.street])}

    def truth(self) -> pd.DataFrame:
        """A reconnected meter records its use, but nobody is billed for it."""
        is_unbilled = self.is_since & (self.stories == "reconnected")[:, None]
        hidden_kwh = np.where(is_unbilled, self.used, self.used - self.shown)[:, :HISTORY_DAYS]
        return self.ids.assign(
            story=self.stories,
            outcome=[STORIES[name].outcome for name in self.stories],
            hidden_kwh=hidden_kwh.sum(axis=1).round().clip(0).astype(int),
        )


def write_town(folder: Path, count: int, seed: int) -> None:
    notice = marked_kind("the demo's notice", f"^{NOTICE.partition('.')[0]}")
    is_demo = (folder / NOTICE_FILE).is_file() and notice.matches(folder / NOTICE_FILE)
    if folder.exists() and any(folder.iterdir()) and not is_demo:
        raise EtdError(f"{folder}: is not empty. Give a new folder for the demo.")
    town = Town(count, seed)
    tables = {
        **town.exports(),
        "estimates.csv": town.estimates(),
        "customers.csv": town.customers(),
        "events.csv": town.events(),
        **town.network(),
        TRUTH: town.truth(),
    }
    table = marked_kind("a table of the demo", r"^(meter_)?id,[^\n]*\n(0\d{6},|T001,|$)")
    with output_folder(folder, {NOTICE_FILE: notice, **dict.fromkeys(tables, table)}):
        write_text(folder / NOTICE_FILE, NOTICE)
        for name, rows in tables.items():
            write_text(folder / name, rows.to_csv(index=False, lineterminator="\n"))
