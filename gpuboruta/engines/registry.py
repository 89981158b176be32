"""Every engine, and what it can do. Loads no library, so that the command line can list them at once."""

from typing import NamedTuple


class EngineKind(NamedTuple):
    home: str  # module:class, built from a dataset and the forest's settings
    device: str  # where it needs the data: "cuda", "cpu", or "auto" for either
    importances: tuple[str, ...]  # that it can give, beside its own "auto"
    is_native: bool = False  # these all give one result, also on Dask, and leave threading to us


_NATIVE = EngineKind("gpuboruta.engines.native:NativeEngine", "auto", ("permutation", "impurity"), True)

ENGINES = {
    "auto": _NATIVE,
    "cuda": _NATIVE._replace(device="cuda"),
    "cpu": _NATIVE._replace(device="cpu"),
    "cuml": EngineKind("gpuboruta.engines.cuml:CumlEngine", "cuda", ("impurity",)),
}
