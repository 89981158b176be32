"""The quality study at 50,000 rows, where the default grows fewer and shallower trees."""

from benchmarks import contenders
from benchmarks.designs import TALL_DESIGNS
from benchmarks.quality import Method, show, study

METHODS = {
    "Boruta()": Method(contenders.ours, 20, TALL_DESIGNS),
    contenders.RELEASE: Method(contenders.released, 2, TALL_DESIGNS),
}


def main(quick: bool) -> None:
    methods = {"Boruta()": METHODS["Boruta()"]} if quick else METHODS
    show(study(methods, 1 if quick else 20), TALL_DESIGNS)
