# gpuboruta with CuPy only: the "cuda" and "cpu" engines. Build from the repository root:
#   docker build -f docker/slim.Dockerfile -t gpuboruta:slim .
FROM python:3.12.11-slim-bookworm

# CUDA 12 still compiles for Pascal cards. Its libraries come as wheels; --gpus adds the driver.
ARG CUDA=12
WORKDIR /opt/source
COPY pyproject.toml README.md ./
COPY gpuboruta gpuboruta
# The requirement is this source tree, which has no version to pin.
# hadolint ignore=DL3013
RUN python -m pip install --no-cache-dir ".[cuda${CUDA}]" \
    && useradd --create-home --uid 1000 gpuboruta \
    && install -d -m 1777 /var/tmp/gpuboruta

# Compiled kernels go where any --user can write.
ENV CUPY_CACHE_DIR=/var/tmp/gpuboruta/cupy \
    NUMBA_CACHE_DIR=/var/tmp/gpuboruta/numba \
    MPLCONFIGDIR=/var/tmp/gpuboruta/matplotlib

USER 1000
WORKDIR /data
ENTRYPOINT ["gpuboruta"]
CMD ["--help"]
