"""A plan, or one crew's share of it, as a self-contained page."""

from typing import Any

import pandas as pd

from etd.field import customers
from etd.field.plan import Plan
from etd.report.pages import field_templates
from etd.report.visit_sheet import chart_data, sheets_data, shown_attributes

ROWS_SHOWN = 200
"""Of the tables beside the visits. Their CSV files hold every row."""


def _listed_attributes(texts: pd.DataFrame) -> list[str]:
    """The ones that get a crew to the door, or else the first two."""
    places = customers.address_columns(texts) + customers.area_columns(texts)[:1]
    return places or texts.columns[:2].tolist()


class PlanPages:
    """Users' text reaches a page only through autoescaping, or as JSON shown by textContent."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._template = field_templates().get_template("visit_page.html")
        self._texts = shown_attributes(plan.attributes)
        self._charts = {name: chart_data(case) for name, case in plan.cases.items()}
        self._visits = sheets_data(
            plan.visits, self._texts, plan.cases, plan.summary, plan.summary["plan"]
        )

    def _render(self, lists: dict[str, list[dict[str, Any]]], **parts: Any) -> str:
        ids = [sheet["meter_id"] for sheets in lists.values() for sheet in sheets]
        return self._template.render(
            summary=self._plan.summary,
            settings=self._plan.summary["settings"],
            attributes=self._texts.columns.tolist(),
            listed=_listed_attributes(self._texts),
            crews=sorted({sheet["crew"] for sheet in lists["visits"]} - {""}),
            lists=lists,
            charts=[[name, self._charts[name]] for name in ids],
            **parts,
        )

    def for_crew(self, crew: int) -> str:
        """It holds nothing of other crews' households."""
        visits = [sheet for sheet in self._visits if sheet["crew"] == crew]
        return self._render({"visits": sorted(visits, key=lambda sheet: sheet["stop"])}, crew=crew)

    def whole(self) -> str:
        plan = self._plan
        repairs = plan.repairs.assign(is_repair=True)
        others = plan.apart.drop(repairs.index)
        shown = others.groupby("category", sort=False).head(ROWS_SHOWN // 4)
        places = self._texts.loc[shown["meter_id"], _listed_attributes(self._texts)]
        transformers = plan.feeders.transformers if plan.feeders else pd.DataFrame()
        return self._render(
            {
                "visits": self._visits,
                "repairs": sheets_data(repairs, self._texts, plan.cases, plan.summary),
            },
            crew=None,
            apart=list(zip(shown.to_dict("records"), places.to_numpy().tolist(), strict=True)),
            apart_count=len(others),
            transformers=transformers.head(ROWS_SHOWN).to_dict("records"),
            transformer_count=len(transformers),
            curve={
                "visits": plan.curve["visits"].tolist(),
                "gains": plan.curve["expected_gain"].tolist(),
                "chosen": plan.summary["visits"] - plan.summary["random_visits"],
            },
        )
