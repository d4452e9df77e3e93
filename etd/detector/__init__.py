"""Lookout, the default detector. `Meters` enter, and a table of scores, losses and reasons leaves.

`lookout` joins the parts, and `batch` runs it over files of any size. The parts work in this order:

1. `glitches` blanks the readings that say nothing of use.
2. `simulated` needs no labels. `episodes` draws its examples, `onset` dates each change, `days`
   scores single days, and `meter_features` and `meter_examples` make a row for each meter.
   `unlabelled_theft` keeps the data's own thieves out of the honest examples.
3. `labelled` learns from `inspections`, through `description`. `evidence` reads accounts and
   events, and `opinion` weighs them all.
4. `loss` sizes a theft from the meter's past or from `like_customers`, and `supposed_use` spreads
   it over the dates.
5. `reasons` and `low_times` put the findings into words, and `patterns` says what to check.

`features` turns arrays into named features, and `learners` holds the models that are fitted.
"""
