"""Real exports against totals that were published with them or added up independently."""

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("name", "options", "kwh", "used"),
    [
        ("sgcc_full_width_one_row.csv", {}, 5866.35, 1008),
        ("london_long.csv", {}, 6095.672, 24_140),
        ("victoria_day_rows.csv", {"date_order": "dmy"}, 28.398, 144),
        ("victoria_day_rows_month_names.csv", {}, 2729.833, 366 * 48),
    ],
)
def test_known_totals(files, real_data, name, options, kwh, used):
    quality = files.read(real_data / "exports" / name, **options)[1]
    assert (quality.total_kwh, quality.used) == (pytest.approx(kwh), used)


def test_nem12(files, real_data):
    path = real_data / "exports" / "victoria_nem12.csv"
    days = [line.split(",")[2:50] for line in path.read_text().splitlines() if line[:3] == "300"]
    assert files.read(path)[1].total_kwh == pytest.approx(
        pd.DataFrame(days, dtype=float).sum().sum()
    )


def test_fridge(files, real_data):
    path = real_data / "exports" / "fridge_per_second_watts.csv"
    assert "--value-column" in files.refusal(path)
    mean_kw = pd.read_csv(path, sep=";", header=None)[1].mean() / 1000
    quality = files.read(path, value_column="2", unit="W")[1]
    assert quality.total_kwh == pytest.approx(mean_kw * 24, rel=0.02)


def test_precon(files, real_data):
    meters, quality = files.read(real_data / "precon")
    kwh = sum(pd.read_csv(path).Usage_kW.sum() for path in (real_data / "precon").glob("House*"))
    assert (len(meters), quality.interval, quality.total_kwh) == (32, "1h", pytest.approx(kwh))
    assert meters.attributes.No_of_Floors.notna().all()


def test_sgsc(files, real_data):
    rows = pd.read_parquet(real_data / "sgsc")
    by_stamp = rows.groupby(["customer_id", "reading_datetime"]).general_supply_kwh
    agreed = by_stamp.min()[by_stamp.min() == by_stamp.max()].sum()
    assert files.read(real_data / "sgsc")[1].total_kwh == pytest.approx(agreed)
    everything = files.read(real_data / "sgsc", repeats="sum")[1].total_kwh
    assert everything == pytest.approx(rows.general_supply_kwh.sum())


def test_sgcc(files, real_data):
    meters, quality = files.read(real_data / "sgcc")
    kwh = pd.read_csv(real_data / "sgcc" / "sgcc_26_days.csv").filter(like="2014").sum().sum()
    assert (meters.kwh.shape, meters.labels.sum()) == ((19_336, 26), 1588)
    assert quality.total_kwh == pytest.approx(kwh)


def test_idb(files, real_data):
    meters, quality = files.read(real_data / "idb")
    rows = pd.read_parquet(real_data / "idb")
    assert (meters.attributes.shape, meters.labels.sum()) == ((42_500, 5), rows.target.sum())
    assert quality.total_kwh == pytest.approx(rows.filter(like="anterior").sum().sum())


def test_steg(files, real_data, tmp_path):
    bills = pd.read_parquet(real_data / "steg" / "invoices.parquet").head(50_000)
    bills.to_parquet(tmp_path / "invoices.parquet")
    tiers = list(bills.filter(like="consommation"))
    options = {"unit": "kWh", "months_column": "months_number", "repeats": "sum"}
    paths = tmp_path / "invoices.parquet", real_data / "steg" / "clients.parquet"
    meters, quality = files.read(*paths, where="counter_type=ELEC", value_column=tiers, **options)
    bills = bills[bills.counter_type == "ELEC"].drop_duplicates()
    assert (len(meters), len(meters.facts)) == (bills.client_id.nunique(), len(bills))
    assert quality.total_kwh == pytest.approx(bills[tiers].sum().sum(), rel=1e-4)
    assert set(meters.labels) == {0, 1}
