"""From a table with gaps to a selection: blank, map, impute, select, rough fix, plot, summarise.

    python examples/bank_missing_values.py bank.csv

bank.csv is the 4,521-row file of the Bank Marketing data (Moro, Laureano and Cortez) in the UCI repository.
"""

import argparse
from pathlib import Path

import pandas as pd

from gpuboruta import Boruta, MultipleImputer, plot_missing
from gpuboruta.impute import blank_cells, pool


def main(bank_csv: Path, output: Path, seed: int = 0, rounds: int = 99) -> Boruta:
    bank = pd.read_csv(bank_csv, sep=";")
    # The target stays out of the imputation model, or it would leak into the columns.
    X, y = blank_cells(bank.drop(columns="y"), 0.05, random_state=seed), bank["y"]
    output.mkdir(parents=True, exist_ok=True)
    plot_missing(X).figure.savefig(output / "missing.png")

    imputer = MultipleImputer(m=3, random_state=seed)
    tables = imputer.fit(X).imputations(X)
    numbers = [table[["age", "balance", "duration"]] for table in tables]
    means = pool([table.mean() for table in numbers], [table.sem() ** 2 for table in numbers], dof=len(X) - 1)
    print("Means pooled over three imputations, beside those before blanking:")
    print(means[["estimate", "lower", "upper"]].assign(before=bank[means.index].mean()).round(1))

    selector = Boruta(max_iter=rounds, imputer=imputer, random_state=seed).fit(X, y)
    print(f"\nTentative after {selector.n_iter_} rounds, each on another imputation: {selector.tentative_}")
    selector = selector.rough_fix()
    selector.plot().figure.savefig(output / "importances.png")
    print(selector.summary().sort_values("median_importance", ascending=False).round(2).to_string())
    print(f"\nConfirmed: {selector.confirmed_}\nThe plots are in {output}")
    return selector


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Impute the bank data, then select its columns.")
    parser.add_argument("bank_csv", type=Path)
    parser.add_argument("--output", type=Path, default=Path("bank_plots"), help="the folder for the plots")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=99, help="the most rounds of Boruta")
    main(**vars(parser.parse_args()))
