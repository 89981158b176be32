"""The array, and NumPy's functions made as strict as CuPy's."""

from functools import cache
from operator import attrgetter
from types import SimpleNamespace

import numpy as np

from cupy import _api, cuda

_DEVICE_TYPES = "?bhilqBHILQefdFD"
_UPLOADERS = ("array", "asarray")
_KEEP_THEIR_LAYOUT = (*_UPLOADERS, "asfortranarray", "broadcast_to", "empty", "zeros")
_UNWRITTEN = 0xA5


def _on_device(result):
    """CuPy gives arrays of no dimensions where NumPy gives scalars."""
    if type(result) in (tuple, list):
        return type(result)(map(_on_device, result))
    if not isinstance(result, np.ndarray | np.generic):
        return result
    if result.dtype.char not in _DEVICE_TYPES:
        raise ValueError(f"Unsupported dtype {result.dtype}")
    array = object.__new__(ndarray)
    array._values = np.asarray(result)
    return array


def _values_of(argument, takes_host=False):
    if type(argument) in (tuple, list):
        return type(argument)(_values_of(part, takes_host) for part in argument)
    if isinstance(argument, ndarray):
        return argument._values
    if hasattr(type(argument), "to_cupy"):
        return argument.to_cupy()._values
    if hasattr(argument, "__array__") and not isinstance(argument, np.generic | type) and not takes_host:
        raise TypeError(f"Unsupported type {type(argument)}")
    return argument


def _operand(argument):
    if not isinstance(argument, ndarray | np.generic | int | float | complex):
        raise TypeError(f"Unsupported type {type(argument)}")
    return _values_of(argument)


def _in_c_order(result):
    """As CuPy lays out a new array, where NumPy follows the input."""
    if type(result) is tuple:
        return tuple(map(_in_c_order, result))
    return np.asarray(result, order="C") if isinstance(result, np.ndarray) else result


def _has_index_array(key):
    return any(
        isinstance(part, ndarray | np.ndarray | list) for part in (key if type(key) is tuple else [key])
    )


class ufunc:
    def __init__(self, function):
        self._function = function

    def __call__(self, *operands, out=None, dtype=None, casting="same_kind"):
        if len(operands) > self._function.nin:
            *operands, out = operands
        into = {} if out is None else {"out": _operand(out)}
        with np.errstate(all="ignore"):
            result = self._function(*map(_operand, operands), dtype=dtype, casting=casting, **into)
        return _on_device(_in_c_order(result)) if out is None else out

    def at(self, array, indices, values):
        if array.dtype.name not in ("int32", "uint32", "uint64", "float16", "float32", "float64"):
            raise TypeError(f"CuPy has no atomic addition for {array.dtype}")
        self._function.at(_operand(array), _values_of(indices, True), _values_of(values, True))


class ndarray:
    __array_priority__ = 100
    __hash__ = None

    shape, dtype, size, ndim, nbytes, itemsize, strides = (
        property(attrgetter(f"_values.{name}"))
        for name in ("shape", "dtype", "size", "ndim", "nbytes", "itemsize", "strides")
    )
    T = property(lambda self: _on_device(self._values.T))
    data = property(lambda self: SimpleNamespace(ptr=self._values.ctypes.data))
    device = property(lambda self: cuda.Device())
    __cuda_array_interface__ = property(lambda self: dict(self._values.__array_interface__))

    @property
    def flags(self):
        flags = self._values.flags
        return SimpleNamespace(c_contiguous=flags.c_contiguous, f_contiguous=flags.f_contiguous)

    def get(self, stream=None, order="C"):
        return np.array(self._values, order=order)

    def set(self, values):
        if (values.dtype, values.shape) != (self.dtype, self.shape):
            raise TypeError("set needs a host array of the same type and shape.")
        self._values[...] = values

    def copy(self, order="C"):
        return _on_device(self._values.copy(order))

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __array_ufunc__(self, function, method, *operands, out=(None,), **options):
        return ufunc(function)(*operands, out=out[0], **options) if method == "__call__" else NotImplemented

    def __array_function__(self, function, types, arguments, options):
        name = function.__name__
        if not _api.has("cupy", name) or _api.is_numpys_own("cupy", name):
            return NotImplemented
        return from_numpy("cupy", np, name)(*arguments, **options)

    def __getitem__(self, key):
        part = self._values[_values_of(key, takes_host=True)]
        return _on_device(_in_c_order(part) if _has_index_array(key) else part)

    def __setitem__(self, key, value):
        if not _has_index_array(key) and not isinstance(value, ndarray) and np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        self._values[_values_of(key, takes_host=True)] = _values_of(value, takes_host=True)

    def __getattr__(self, name):
        _api.require("ndarray", name)

        def method(*arguments, **options):
            _api.check_call("ndarray", name, (self, *arguments), options)
            options = {key: _values_of(value) for key, value in options.items()}
            result = getattr(self._values, name)(*_values_of(arguments, name == "take"), **options)
            return _on_device(result)

        return method

    def __iter__(self):
        return (self[at] for at in range(len(self)))

    def __repr__(self):
        return f"stand-in {self._values!r}"


def _add_operators():
    binary = {
        "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "pow": np.power,
        "floordiv": np.floor_divide, "mod": np.remainder, "matmul": np.matmul,
        "lshift": np.left_shift, "rshift": np.right_shift,
        "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    }  # fmt: skip
    others = {
        "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater,
        "ge": np.greater_equal, "neg": np.negative, "abs": np.absolute, "invert": np.invert,
    }  # fmt: skip
    for name, function in (binary | others).items():
        setattr(ndarray, f"__{name}__", lambda *operands, call=function: ufunc(call)(*operands))
    for name, function in binary.items():
        setattr(ndarray, f"__r{name}__", lambda own, other, call=function: ufunc(call)(other, own))
        setattr(ndarray, f"__i{name}__", lambda own, other, call=function: ufunc(call)(own, other, own))
    for name in ("__len__", "__bool__", "__int__", "__float__", "__format__"):
        setattr(ndarray, name, lambda self, *rest, name=name: getattr(self._values, name)(*rest))


_add_operators()


def asnumpy(array):
    return array.get() if isinstance(array, ndarray) else np.asarray(array)


@cache
def from_numpy(owner, module, name):
    _api.require(owner, name)
    function = getattr(module, name)
    if _api.is_numpys_own(owner, name) or not callable(function) or isinstance(function, type):
        return function
    if isinstance(function, np.ufunc):
        return ufunc(function)

    def call(*arguments, **options):
        _api.check_call(owner, name, arguments, options)
        uploads = name in _UPLOADERS and not isinstance(arguments[0], ndarray)
        arguments = _values_of(arguments, uploads)
        options = {key: _values_of(value) for key, value in options.items()}
        result = _OTHERWISE_THAN_NUMPY.get(name, lambda f, *a, **k: f(*a, **k))(
            function, *arguments, **options
        )
        result = result.copy("K") if uploads else result
        return _on_device(result if name in _KEEP_THEIR_LAYOUT else _in_c_order(result))

    return call


def _empty(function, *arguments, **options):
    array = function(*arguments, **options)
    array.reshape(-1, order="A").view(np.uint8)[:] = _UNWRITTEN
    return array


def _bincount(function, codes, weights=None, minlength=None):
    if not codes.size:
        raise ValueError("zero-size array to reduction operation")
    return function(codes, weights, minlength or 0)


def _stable(function, array, axis=-1, kind=None):
    if kind not in (None, "stable"):
        raise ValueError("kind can only be None or 'stable'")
    return function(array, axis, "stable")


_OTHERWISE_THAN_NUMPY = {
    "empty": _empty,
    "bincount": _bincount,
    "sort": _stable,
    "argsort": _stable,
    "count_nonzero": lambda function, *arguments, **options: np.asarray(function(*arguments, **options)),
}
