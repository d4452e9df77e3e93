"""The dated facts that etd names itself on each bill."""

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import Texts
from etd.read.cells import names
from etd.read.columns.values import ValueColumns, rolled_over
from etd.read.files.table import Block
from etd.read.readings import constant

READ_TYPE_NAMES = ["actual", "estimate", "cancelled"]
_REGISTERS = {"old_register": names.OLD_REGISTER, "new_register": names.NEW_REGISTER}


def bill_facts(
    columns: dict[str, np.ndarray | Texts],
    block: Block,
    group: ValueColumns,
    values: np.ndarray,
    length_s: np.ndarray,
    read_type: np.ndarray | None,
) -> dict[str, np.ndarray | Texts]:
    """The table's own `columns` with etd's added. `values` are the block's, rows by tiers."""
    facts = dict(columns)
    if read_type is not None:
        facts = {name: cells for name, cells in facts.items() if names.words(name) != "read type"}
        facts["read_type"] = READ_TYPE_NAMES, constant(read_type, len(block))
    if not np.any(length_s) and not any(names.has(names.NEW_REGISTER, name) for name in facts):
        return facts
    values = np.where(np.isfinite(values), values, np.nan)
    kwh = np.where(np.isnan(values).all(axis=1), np.nan, np.nansum(values, axis=1))
    kwh_per_unit = names.KWH_PER_UNIT[group.unit or "kWh"]
    # Where the table gives no length, the energy stage finds it, and adds both.
    if np.any(length_s) and not group.meaning.is_register:
        facts["kwh"] = kwh * kwh_per_unit
        facts["days"] = constant(np.ravel(length_s) / DAY_S, len(block))
    if len(group.columns) > 1:
        facts |= {group.table.name(c): values[:, at] for at, c in enumerate(group.columns)}
    registers = {
        role: name
        for role, pattern in _REGISTERS.items()
        for name, cells in facts.items()
        if names.has(pattern, name) and isinstance(cells, np.ndarray)
    }
    if len(registers) == len(_REGISTERS):
        old, new = (np.asarray(facts.pop(name)) for name in registers.values())
        advance = rolled_over(old, new) * group.multipliers(block)
        facts |= {
            "old_register": old * kwh_per_unit,
            "new_register": new * kwh_per_unit,
            "register_fall_kwh": np.maximum(-advance, 0) * kwh_per_unit,
            "register_mismatch_kwh": (advance - kwh) * kwh_per_unit,
        }
    return facts
