"""From a bike scheme's exported rides to its takings by district and day."""

from pathlib import Path

import pandas as pd

FREE_MINUTES = 30
PRICE_PER_MINUTE = 0.05


def read_rides(path):
    rides = pd.read_csv(path, na_values=["?"])
    rides["started"] = pd.to_datetime(rides["started"], utc=True)
    return rides


def with_districts(rides, stations):
    """A station that is not listed yet keeps its rides."""
    joined = rides.merge(stations, on="station", how="left")
    return joined.fillna({"district": "unknown"})


def with_prices(rides):
    paid_minutes = (rides["minutes"].fillna(0) - FREE_MINUTES).clip(lower=0)
    return rides.assign(price=paid_minutes * PRICE_PER_MINUTE)


def takings(rides):
    day = rides["started"].dt.tz_convert("Europe/Berlin").dt.strftime("%Y-%m-%d").rename("day")
    return rides.groupby(["district", day])["price"].sum().reset_index()


def load(folder):
    folder = Path(folder)
    return with_prices(with_districts(read_rides(folder / "rides.csv"), pd.read_csv(folder / "stations.csv")))


def write_report(folder, out):
    takings(load(folder)).to_csv(out, index=False)
