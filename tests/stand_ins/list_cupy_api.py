"""Prints the installed CuPy's names and parameters, which is how libraries/cupy/api.txt is made.

It needs CuPy, and no GPU. A line is `owner.name`, then the parameters where CuPy declares them.
"""

import inspect
import re

import cupy
import numpy as np


def parameters_of(name, value):
    if inspect.isfunction(value):
        bare = [
            parameter.replace(annotation=parameter.empty)
            if parameter.default is parameter.empty
            else parameter.replace(annotation=parameter.empty, default=None)
            for parameter in inspect.signature(value).parameters.values()
        ]
        return str(inspect.Signature(bare))
    # A compiled method declares its parameters in its docstring, with their C types.
    if inspect.ismethoddescriptor(value) and (
        declared := re.match(rf"\w+\.{name}\((.*?)\)(?: ->.*)?$", (value.__doc__ or "").partition("\n")[0])
    ):
        plain = [
            re.sub(r"=.*", "=None", re.sub(r"^\w+ |: [^=]+", "", part)) for part in declared[1].split(", ")
        ]
        return f"({', '.join(plain)})"
    return ""


if __name__ == "__main__":
    print(f"# CuPy {cupy.__version__}, from list_cupy_api.py")
    for title, ours, numpys in [
        ("cupy", cupy, np),
        ("linalg", cupy.linalg, np.linalg),
        ("ndarray", cupy.ndarray, np.ndarray),
    ]:
        for name in sorted(set(dir(ours)) & set(dir(numpys))):
            value = getattr(ours, name)
            if not name.startswith("_") and not inspect.ismodule(value):
                is_numpys = title != "ndarray" and value is getattr(numpys, name)
                print(f"{title}.{name} {'numpy' if is_numpys else parameters_of(name, value)}".rstrip())
