# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t paddyscan .
#   docker build -f deploy/Dockerfile --target cuda -t paddyscan:cuda .
FROM python:3.13-slim AS base
ENV PIP_NO_CACHE_DIR=1 \
    PADDYSCAN_DATA=/data \
    PADDYSCAN_HOST=0.0.0.0 \
    PADDYSCAN_LOG_FORMAT=json \
    XDG_CACHE_HOME=/cache \
    XDG_CONFIG_HOME=/cache/config
RUN useradd --uid 10001 --no-create-home paddyscan \
    && install -d -o paddyscan -m 700 /data /cache
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 8080
# The first start fetches and converts 1.6 GB of models.
HEALTHCHECK --start-period=30m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz', timeout=5)"]
ENTRYPOINT ["paddyscan"]
CMD ["serve"]

# PyPI's torch brings its own CUDA libraries, so the host needs only the driver and its toolkit.
FROM base AS cuda
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility PADDYSCAN_DEVICE=cuda
# hadolint ignore=DL3013
RUN --mount=target=/source pip install --no-cache-dir "/source[workers]"
USER 10001

FROM base AS cpu
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch torchvision
# hadolint ignore=DL3013
RUN --mount=target=/source pip install --no-cache-dir "/source[workers]"
USER 10001
