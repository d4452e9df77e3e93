"""Measure learning from real inspections: `python -m benchmarks.labels [SECTION...]`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import click
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.accuracy.trials import with_interval
from benchmarks.labels.splits import Split, split_of, without_meter_numbers
from etd.detector.lookout import Lookout
from etd.meters import Meters

DRAWS = 8
SEEDS = 3
TOP = 300
Lines = Iterator[str]
Splits = Callable[[str], Split]


def _scored(train: Meters, test: Meters, seed: int = 0) -> pd.DataFrame:
    """The test meters' labels and scores. The model is given none of their labels."""
    known = test.before(test.inspected_on)
    scores = Lookout.train(train, seed).score(replace(known, labels=test.labels * np.nan))
    score = scores.set_index("meter_id")["score"][test.ids].to_numpy()
    return pd.DataFrame({"home": test.ids, "label": test.labels, "score": score})


def _roc_auc(rows: pd.DataFrame) -> float:
    return roc_auc_score(rows["label"], rows["score"])


def _pr_auc(rows: pd.DataFrame) -> float:
    return average_precision_score(rows["label"], rows["score"])


def _figures(rows: pd.DataFrame) -> str:
    top = rows.nlargest(TOP, "score")
    return (
        f"{len(rows)} to test: ROC-AUC {with_interval(rows, _roc_auc)}, "
        f"PR-AUC {with_interval(rows, _pr_auc)}; the top {TOP} have a mean score of "
        f"{top['score'].mean():.3f}, and {top['label'].mean():.3f} are theft"
    )


def _all_labels(split: Split) -> tuple[pd.DataFrame, str]:
    """The first seed's scores, and their figures beside the other seeds'."""
    runs = [_scored(*split, seed) for seed in range(SEEDS)]
    tops = [set(rows.nlargest(20, "score")["home"]) for rows in runs]
    kept = [len(first & second) for first, second in combinations(tops, 2)]
    others = ", ".join(f"{_roc_auc(rows):.4f} / {_pr_auc(rows):.4f}" for rows in runs)
    return runs[0], f"{_figures(runs[0])}\nby seed: {others}; top 20 kept: {kept}"


def _few_labels(split: Split, count: int) -> str:
    """The other training meters stay, without their labels."""
    found = []
    for draw in range(DRAWS):
        is_known = np.random.default_rng(draw).permutation(len(split.train)) < count
        labels = np.where(is_known, split.train.labels, np.float32("nan"))
        found.append(_roc_auc(_scored(replace(split.train, labels=labels), split.test)))
    return (
        f"{count} labels: mean ROC-AUC {np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})"
    )


def idb(splits: Splits) -> Lines:
    split = splits("idb")
    rows, figures = _all_labels(split)
    yield figures
    has_gap = np.isfinite(split.test.kwh).sum(axis=1) < 12
    yield f"{has_gap.sum()} have a gap, of which {rows['label'][has_gap].sum():.0f} are theft"
    yield f"without those: {_figures(rows[~has_gap])}"


def sgcc(splits: Splits) -> Lines:
    yield _all_labels(splits("sgcc"))[1]


def few(splits: Splits) -> Lines:
    yield f"IDB, {_few_labels(splits('idb'), 1000)}"
    yield f"SGCC, {_few_labels(splits('sgcc'), 300)}"


def steg(splits: Splits) -> Lines:
    split = splits("steg")
    yield _figures(_scored(*split))
    plain = map(without_meter_numbers, split)
    yield f"without meter numbers and registers: {_figures(_scored(*plain))}"


SECTIONS = {section.__name__: section for section in (idb, sgcc, few, steg)}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--develop", is_flag=True, help="Leave the reported rows unseen. Choose by this.")
def main(sections: tuple[str, ...], develop: bool) -> None:
    """Print the figures of docs/labels.md, from the data under ETD_REAL_DATA."""
    for name in sections or SECTIONS:
        click.echo(f"## {name}")
        for line in SECTIONS[name](lambda data: split_of(data, develop)):
            click.echo(line)


if __name__ == "__main__":
    main()
