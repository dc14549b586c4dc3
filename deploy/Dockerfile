# From the repository's root:  docker build -f deploy/Dockerfile -t askahuman-relay .

FROM python:3.13-slim-trixie AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends nodejs npm \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN python -m venv /opt/askahuman \
    && /opt/askahuman/bin/pip install --no-cache-dir /source

FROM python:3.13-slim-trixie
# Tor runs only with --onion.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tor \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /data relay \
    && install --directory --owner relay --mode 700 /data
COPY --from=build /opt/askahuman /opt/askahuman
ENV PATH=/opt/askahuman/bin:$PATH
USER 10001
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
# Arguments after the image's name are added to these.
ENTRYPOINT ["askahuman", "relay", "--port", "tcp:8080", "--state-dir", "/data"]
