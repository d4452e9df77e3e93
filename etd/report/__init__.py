"""Rendering only. Finished plans, cases, results and runs enter; self-contained pages leave.

`pages` holds what they all share, and their markup, styles and scripts are in `templates/`. For the
inspection team, `visit_sheet` words each case sheet, `visit_page` and `case_page` put sheets on a
page, `visit_files` makes the rest of a plan's folder, and `results_page` is for management. The
other modules are named after the page that they help to make.
"""
