# From the repository's root: docker build --file infra/docker/Dockerfile --tag xclaw .

FROM rust:1.95-slim-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
# `release` takes less time and memory to build, and gives a larger binary.
ARG PROFILE=small
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    python3 infra/package --profile "$PROFILE" --out /dist \
    && mkdir /package \
    && tar --extract --file /dist/*.tar.gz --strip-components 1 --directory /package

FROM debian:bookworm-slim
# Python is for skills.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 xclaw \
    && useradd --uid 10001 --gid 10001 --home-dir /data --no-create-home --no-log-init xclaw \
    && install --directory --owner xclaw --group xclaw --mode 700 /data
COPY --from=build /package /opt/xclaw
RUN ln --symbolic /opt/xclaw/xclaw /usr/local/bin/xclaw

USER 10001:10001
# The config file, which the page writes, lands in the working directory.
WORKDIR /data
VOLUME /data
# These beat the file, so one brought from elsewhere cannot move the port or the data.
ENV XCLAW_WEB_HOST=0.0.0.0 XCLAW_WEB_PORT=8080 XCLAW_DATA_DIR=/data/xclaw.data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s CMD ["xclaw", "health"]
ENTRYPOINT ["xclaw"]
CMD ["start"]
