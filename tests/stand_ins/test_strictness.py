"""Each misuse that CuPy refuses is refused by its stand-in too. On a card, this holds the two alike."""

import numpy as np
import pytest

HOST = np.arange(3.0)
MISUSES = {
    "implicit conversion": lambda cupy, device: np.asarray(device),
    "a host operand": lambda cupy, device: device + HOST,
    "a host operand, first": lambda cupy, device: HOST * device,
    "a host argument": lambda cupy, device: cupy.concatenate([device, HOST]),
    "a list operand": lambda cupy, device: cupy.maximum(device, [1, 2, 3]),
    "a device index into the host": lambda cupy, device: HOST[device.astype(int)],
    "filling from the host": lambda cupy, device: device.__setitem__(slice(None), HOST),
    "objects": lambda cupy, device: cupy.asarray(HOST.astype(object)),
    "text": lambda cupy, device: cupy.asarray(["a"]),
    "a function of NumPy's alone": lambda cupy, device: cupy.nanpercentile(device, 50),
    "a keyword of NumPy's alone": lambda cupy, device: device.min(initial=0),
    "another kind of sort": lambda cupy, device: cupy.sort(device, kind="quicksort"),
}


@pytest.mark.gpu
@pytest.mark.parametrize("name", MISUSES)
def test_refused(name):
    import cupy

    device = cupy.asarray(HOST)
    with pytest.raises((TypeError, ValueError, AttributeError, IndexError)):
        MISUSES[name](cupy, device)
