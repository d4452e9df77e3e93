"""The names of the files that a run's report consists of, within reports/."""

REPORT_FILES = (
    "report.html",
    "leaderboard.md",
    "summary.txt",
    "comparisons.csv",
    "experiment_comparisons.csv",
    "results.csv",
    "results.tex",
    "settings_chosen.csv",
)
FIGURES = ("roc", "roc_low", "pr", "learning")
"""Each experiment has these in figures/<experiment>/, as PDF files."""
