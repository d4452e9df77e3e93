"""An experiment's steps, run in memory as the workflow's scripts run them."""

from etd.evaluate.experiment import Experiment
from etd.evaluate.folds import fit_folds
from etd.evaluate.prepared import PreparedData
from etd.evaluate.summary import evaluate
from etd.models.base.entry import model_entry
from etd.models.base.registry import save_models
from etd.prepare.balance import balance
from etd.prepare.interpolate import interpolate
from etd.prepare.make_examples import make_examples
from etd.prepare.split import split

QUICK = {"kind": "knn", "neighbours": 5}


class Run:
    """Takes the datasets, and an experiment's settings as params.yaml would give them."""

    def __init__(self, *datasets, seed=0, **settings):
        defaults = {"dataset": "first", "evaluate": {"resamples": 20}}
        self.settings = experiment = Experiment(**defaults | settings)
        self.seed, protocol = seed, experiment.protocol
        self.examples = make_examples(
            interpolate(datasets, experiment.interpolate),
            attacks=settings.get("attacks"),
            scale=experiment.scale,
            protocol=protocol,
            repeats=experiment.split.repeats,
            seed=seed,
        )
        self.splits = split(self.examples, experiment.split, protocol, seed)
        self.balanced = balance(
            self.examples,
            self.splits,
            experiment.balance,
            split=experiment.split,
            protocol=protocol,
            seed=seed,
        )
        self.prepared = PreparedData(self.examples, self.splits, self.balanced, lambda: datasets)

    def part(self, part, fold=0):
        """The examples of one part, with `given_label` as the models get it."""
        chosen = self.splits.frame.query("part == @part and fold == @fold")
        rows = self.examples.frame.iloc[chosen["row"]]
        return rows.assign(given_label=chosen["label"].to_numpy())

    def scores(self, model=QUICK, save_to=None):
        entry = model_entry("model", model)
        self.fits, scores = fit_folds(self.prepared, entry, self.seed)
        if save_to:
            save_models(save_to, entry["kind"], self.fits, {}, self.examples.about)
        return scores

    def evaluation(self, model=QUICK):
        settings = self.settings
        return evaluate(self.scores(model), settings.evaluate, settings.protocol, self.seed)

    def facts(self, model=QUICK):
        result = self.evaluation(model)
        return result.metrics | result.details
