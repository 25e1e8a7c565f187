# Two targets: `antnet`, with conda-forge's CPU Caffe, and `antnet-gpu`, which adds Ubuntu's CUDA
# Caffe, and PyPI's torch for current NVIDIA cards.
ARG BASE=docker.io/library/debian:bookworm-slim
ARG CUDA_CAFFE_BASE=docker.io/library/ubuntu:18.04

FROM ${BASE} AS antnet
ENV PATH=/antnet/.venv/bin:/antnet/.tools/bin:${PATH} XDG_CACHE_HOME=/opt/cache
WORKDIR /antnet
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates make python3-venv \
    && rm -rf /var/lib/apt/lists/*

# The libraries first, so that a change to antnet does not download them again.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY .python-version pyproject.toml uv.lock docker/install_python.py tools/install.sh ./
RUN python3 -m venv .tools \
    && .tools/bin/pip install --no-cache-dir uv py-rattler \
    && .tools/bin/python install_python.py "$(cat .python-version)" /opt/python \
    && uv venv --python /opt/python/bin/python \
    && UV_NO_CACHE=1 ./install.sh uv --no-install-project \
    && rm -rf install.sh install_python.py /opt/cache/rattler

COPY . .
RUN UV_NO_CACHE=1 make .venv/.ready \
    && antnet doctor --install-caffe \
    && rm -rf /opt/cache/rattler \
    && find /antnet /opt/cache ! -type l ! -perm -o+r -exec chmod a+rX {} + \
    && chmod 1777 /opt/cache/antnet \
    && install -d -m 1777 data runs models
ENV HOME=/tmp MPLCONFIGDIR=/tmp/matplotlib
ENTRYPOINT ["/antnet/docker/entrypoint.sh"]
CMD ["make", "help"]

# Ubuntu 18.04 is too old for antnet's libraries, so its Caffe is lifted out with all that it loads.
FROM ${CUDA_CAFFE_BASE} AS cuda-caffe
ARG CUDA_CAFFE_PACKAGE=python3-caffe-cuda
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${CUDA_CAFFE_PACKAGE}"
COPY docker/lift_caffe.sh /
RUN /lift_caffe.sh /opt/cuda-caffe

FROM antnet AS antnet-gpu
RUN UV_NO_CACHE=1 TORCH_INDEX= tools/install.sh uv --reinstall-package torch --reinstall-package torchvision
COPY --from=cuda-caffe /opt/cuda-caffe /opt/cuda-caffe
ENV ANTNET_CAFFE_PYTHON=/opt/cuda-caffe/python ANTNET_ENGINE=auto \
    NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
