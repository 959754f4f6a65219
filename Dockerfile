FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /winnow ./cmd/winnow

# The code chunker is C, so the binary needs libc. curl is for the health check.
FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 10001 winnow \
 && install --directory --owner winnow --mode 700 /data /models
COPY --from=build /winnow /usr/local/bin/winnow
USER 10001
ENV WINNOW_DATA=/data HF_HOME=/models WINNOW_LISTEN=0.0.0.0:7700 WINNOW_LOG_FORMAT=json
VOLUME /data /models
EXPOSE 7700
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://localhost:7700/readyz"]
ENTRYPOINT ["winnow"]
CMD ["serve"]
