"""Sorted raw readings in, each meter's kWh in the intervals of one calendar out.

`interpret` runs the steps: `corrections` removes cancelled bills, `repeats` leaves one value for
each stamp, `spans` (with `registers`) gives each value its stretch of time, and `grid` shares
those among the intervals. They report to the `context`.
"""
