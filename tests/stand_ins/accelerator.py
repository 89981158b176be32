"""A pytest plugin that turns on the real `cudf.pandas`, over the stand-ins for cuDF and CuPy.

GPUBORUTA_CUDF_WHEEL is a folder that holds cuDF's wheel, unpacked, of which only `cudf/pandas` is run.
If the pandas that cuDF pins is in there too, that one is used.
"""

import os
import sys
from contextlib import ContextDecorator, nullcontext
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from tests.stand_ins.plugin import LIBRARIES

WHEEL = Path(os.environ["GPUBORUTA_CUDF_WHEEL"])


class _Absent(type):
    """Stands for any of cuDF's inner modules and classes. The accelerator only lists them."""

    __path__ = ()
    __spec__ = None

    def __call__(cls, *arguments, **options):
        raise NotImplementedError(cls.__name__)

    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(cls, name, _Absent(name, (Exception,), {}))
        return getattr(cls, name)


class _NoAnnotation(ContextDecorator, nullcontext):
    def __init__(self, *arguments, **options):
        super().__init__()


def _module(name, **contents):
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(contents)
    return module


def _fill_in_the_rest(cudf, cupy):
    """What `cudf.pandas` imports, and the stand-ins have no use for."""
    absent = _Absent("absent", (), {})
    cudf.__getattr__ = lambda name: getattr(absent, name)
    cudf.set_option = lambda name, value: None
    cudf.core.dataframe._DataFrameIlocIndexer = cudf._Part
    cudf.core._compat.PANDAS_GE_230 = import_module("pandas").__version__ >= "2.3"
    cupy.flatiter, cupy._core = absent.flatiter, absent._core
    for name in (
        "cudf.core",
        "cudf.core._compat",
        "cudf.testing",
        "cudf.pandas.profiler",
        "cupy._core",
        "cupy._core.flags",
        "pylibcudf",
        "cuda.bindings",
        "rmm",
        "rmm.mr",
    ):
        sys.modules[name] = absent
    _module("nvtx", annotate=_NoAnnotation)
    _module("cudf.options", _env_get_bool=lambda name, default: default)
    _module("cudf.utils.dtypes", is_pandas_nullable_extension_dtype=lambda dtype: False)


def install():
    sys.path[:0] = str(LIBRARIES), str(WHEEL)
    cudf = import_module("cudf")
    _fill_in_the_rest(cudf, import_module("cupy"))
    spec = spec_from_file_location("cudf.pandas", WHEEL / "cudf" / "pandas" / "__init__.py")
    sys.modules["cudf.pandas"] = cudf.pandas = module_from_spec(spec)
    spec.loader.exec_module(cudf.pandas)
    os.environ["CUDF_NO_INITIALIZE"] = "1"  # no memory pool
    cudf.pandas.install()


install()
