"""Makes every child process of a stand-in run find a driver."""

import gpuboruta.core.device

gpuboruta.core.device._driver_cuda_version = lambda: 12
