# From the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t mvbench:cpu .
#   docker build -f docker/Dockerfile --target cuda -t mvbench:cuda .
FROM python:3.14-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 BENCHMARK_CACHE=/cache
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 bench && install -d -o bench /work /work/results /cache /artifacts
WORKDIR /work
ENTRYPOINT ["mvbench"]
CMD ["run", "--suite", "clustering"]

FROM base AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheel /source

# PyTorch's default Linux build brings its own CUDA libraries, so the host supplies only the driver.
FROM base AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN pip install torch==2.16.0
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install "$(echo /wheel/*.whl)[dask,postgres]"
USER bench

FROM base AS cpu
RUN pip install torch==2.16.0 --index-url https://download.pytorch.org/whl/cpu
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install "$(echo /wheel/*.whl)[dask,postgres]"
USER bench
