"""`gpuboruta demo`: a made-up table in which the right answer is known."""

import argparse

import numpy as np
import pandas as pd

import gpuboruta
from gpuboruta.cli.inputs import check_destinations, check_report_name
from gpuboruta.cli.messages import in_command_words, say
from gpuboruta.cli.results import describe
from gpuboruta.report.answer import Answer
from gpuboruta.report.html import Origin, examine_columns, render_report, save

TARGET = "price"
CAUSES = ("floor area", "district", "year built", "km to station", "garden")
RELATED = ("bedrooms",)  # sets no price, but follows the floor area
SEED = 1


def house_sales(rows: int = 300) -> pd.DataFrame:
    """Sales whose price is set by `CAUSES`, beside columns of pure noise."""
    random = np.random.default_rng(SEED)
    district_worth = {"Harbour": 1.25, "Old Town": 1.15, "Riverside": 1.0, "Northfield": 0.85}
    area = random.lognormal(np.log(95), 0.25, rows).round()
    sales = pd.DataFrame(
        {
            "floor area": area.astype(int),
            "bedrooms": np.clip(area / 32 + random.normal(0, 0.6, rows), 1, 7).round().astype(int),
            "district": random.choice(list(district_worth), rows),
            "year built": random.integers(1920, 2021, rows),
            "km to station": random.gamma(2, 0.9, rows).round(1),
            "garden": random.choice(["yes", "no"], rows),
            "door colour": random.choice(["red", "green", "blue", "white"], rows),
            "house number": random.integers(1, 120, rows),
            "listing weekday": random.choice(["Mon", "Tue", "Wed", "Thu", "Fri"], rows),
            "photos in listing": random.integers(4, 30, rows),
            "seller's age": random.integers(25, 85, rows),
            "rain on viewing day": random.exponential(3, rows).round(1),
        }
    )
    price = (
        3200
        * area
        * sales["district"].map(district_worth)
        * (1 + (sales["year built"] - 1970) / 280)
        * np.exp(-0.07 * sales["km to station"])
        * np.where(sales["garden"] == "yes", 1.14, 1)
        * random.lognormal(0, 0.06, rows)
    )
    sales.loc[random.random(rows) < 0.05, "km to station"] = np.nan
    return sales.assign(**{TARGET: price.round(-2).astype(int)})


def run(options: argparse.Namespace) -> None:
    check_destinations(None, [options.report, options.save])
    check_report_name(options.report)
    sales = house_sales()
    if options.save:
        import pyarrow as pa

        from gpuboruta.files import Sheet, write_sheet

        names = list(sales.columns)
        write_sheet(Sheet(pa.Table.from_pandas(sales, preserve_index=False), names), names, options.save)
    X, y = sales.drop(columns=TARGET), sales[TARGET]
    print(f"Which of {X.shape[1]} columns explain the price of {len(X)} made-up house sales?\n", flush=True)
    result = gpuboruta.Boruta(engine=options.engine, random_state=SEED).fit(X, y).plain_result()
    print(describe(Answer(result)))
    print(f"\nThe prices were made from {', '.join(CAUSES)}; {RELATED[0]} follows {CAUSES[0]}.")
    print("On your own table: gpuboruta select FILE --target COLUMN --report report.html", flush=True)
    if options.report:
        origin = Origin(
            "made-up house sales", TARGET, "gpuboruta demo --report report.html", words=in_command_words
        )
        save(render_report(result, examine_columns(result, X, y), origin=origin), options.report)
    for path in filter(None, (options.save, options.report)):
        say(f"Wrote {path}")
