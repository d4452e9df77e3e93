"""An inspection team's week. A model and readings enter; visit lists and their results leave.

Planning, in order:

1. `background` opens the model, the readings, the store of outcomes and the feeder `network`.
2. `survey` scores every meter, and `triage` names those that look faulty or empty. `scoring` does
   this ahead of a plan, in shards if need be, and `survey_file` carries the result.
3. `feeders` adds each transformer's energy `balance`.
4. `standing` bars the meters that were inspected lately, or have a visit pending.
5. `choose` picks the visits, by the energy that `recovery` expects. `shortlist` runs steps 2 to 5.
6. `cases` collects the readings for the sheets, and `crews` divides the visits by the places that
   `customers` finds. `plan` runs all of this, and `plan_folder` keeps its files.

Afterwards, `visit_list` reads the crews' findings and matches them by `tickets` and `meter_ids`.
`outcomes` stores them, `results` sums them up, `labels` hands them to training, and `retraining`
judges a model by them. `inquiry` looks at one meter, and `back_bill` works out what it owes.
`backtest` tries a plan on past inspections, and `backtest_figures` sums up what it found.
"""
