# gpuboruta with cuDF and cuML. Build from the repository root:
#   docker build -f docker/rapids.Dockerfile -t gpuboruta:rapids .
# CUDA 13 needs driver 580 or newer; for an older one, pass --build-arg CUDA=12.
ARG CUDA=13
FROM rapidsai/base:26.10-cuda${CUDA}-py3.13

# The base's own entry point, which activates conda, is replaced below.
ENV CONDA_PREFIX=/opt/conda \
    PATH=/opt/conda/bin:${PATH}

# The base lets only its conda group read the installation, which shuts out any other --user.
USER 0
RUN find /opt/conda ! -type l ! -perm -o=r -exec chmod o+rX {} +

# The base's own user, by name, since its number is not part of the image's interface.
# hadolint ignore=DL3066
USER rapids
WORKDIR /home/rapids/source
COPY --chown=rapids pyproject.toml README.md ./
COPY --chown=rapids gpuboruta gpuboruta
# No CUDA extra: the base has the CuPy that its cuML was built for.
RUN python -m pip install --no-cache-dir . \
    && install -d -m 1777 /var/tmp/gpuboruta

# Compiled kernels go where any --user can write.
ENV CUPY_CACHE_DIR=/var/tmp/gpuboruta/cupy \
    NUMBA_CACHE_DIR=/var/tmp/gpuboruta/numba \
    MPLCONFIGDIR=/var/tmp/gpuboruta/matplotlib

WORKDIR /data
ENTRYPOINT ["gpuboruta"]
CMD ["--help"]
