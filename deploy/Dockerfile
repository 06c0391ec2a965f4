# From the repository's root: docker build -f deploy/Dockerfile -t remembot .
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/remembot/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/remembot/cache

FROM base AS build
WORKDIR /src
COPY . .
# The image is read-only when it runs, so a local Whisper, or embedder other than the default, is named here too.
ARG REMEMBOT_SPEECH_MODEL=
RUN case "$REMEMBOT_SPEECH_MODEL" in "" | *:*) project=. ;; *) project='.[speech]' ;; esac \
    && python -m venv /opt/remembot/venv \
    && /opt/remembot/venv/bin/pip install --no-cache-dir --constraint constraints.txt "$project"
ARG REMEMBOT_EMBEDDER=
RUN python deploy/prefetch.py && chmod -R a+rX /opt/remembot

FROM base
# tesseract reads scanned pages. Debian has a package for each language, such as tesseract-ocr-chi-sim.
ARG OCR_PACKAGES=
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tesseract-ocr $OCR_PACKAGES \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --home-dir /var/lib/remembot --shell /usr/sbin/nologin remembot \
    && install -d -o remembot -g remembot -m 700 /var/lib/remembot
COPY --from=build /opt/remembot /opt/remembot
ARG REMEMBOT_EMBEDDER=
ENV REMEMBOT_EMBEDDER=$REMEMBOT_EMBEDDER \
    REMEMBOT_DATA_DIR=/var/lib/remembot \
    REMEMBOT_HTTP_HOST=0.0.0.0 \
    REMEMBOT_HTTP_PORT=8321 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/remembot
VOLUME /var/lib/remembot
EXPOSE 8321
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-I", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['REMEMBOT_HTTP_PORT']), timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["remembot"]
CMD ["run"]
