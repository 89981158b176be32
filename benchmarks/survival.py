"""A whole selection on pbc, beside R Boruta with ranger's survival forest. Each has one thread."""

from functools import partial

from benchmarks import datasets
from benchmarks.boruta import ours, seeded
from benchmarks.in_r import run_in_r
from benchmarks.timing import compare, engines

R_BORUTA = """
set.seed(1)
y <- survival::Surv(table$time, table$status)
seconds <- system.time(result <- Boruta(table[-(1:2)], y, num.threads = 1))[["elapsed"]]
cat(seconds, length(getSelectedAttributes(result)), nrow(result$ImpHistory))
"""


def main(quick: bool) -> None:
    if not datasets.available():
        print("(GPUBORUTA_DATA is not set: pbc skipped)")
        return
    X, y = datasets.load("pbc")
    select = partial(seeded, ours, X, y, task="survival", n_jobs=1)
    times = compare("pbc", {engine: select(engine=engine) for engine in engines()}, 5)
    if not quick and (printed := run_in_r("Boruta", R_BORUTA, y.join(X))):
        seconds, confirmed, rounds = printed.split()
        ratios = ", ".join(f"x{float(seconds) / own:.0f} of {engine}" for engine, own in times.items())
        print(f"  R Boruta {float(seconds):.1f} s  {ratios}  {confirmed} confirmed, {rounds} rounds")
