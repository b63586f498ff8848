# BUILD_IMAGE needs Go and a C compiler. The program is static, so RUNTIME_IMAGE needs nothing.
ARG BUILD_IMAGE=docker.io/library/golang:1.26-bookworm
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
ARG GOPROXY=https://proxy.golang.org,direct
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# With sqlite_fts5, tables that have a full-text index are loaded by the C library too, which is faster.
RUN CGO_ENABLED=1 go build -trimpath -tags netgo,osusergo,timetzdata,sqlite_omit_load_extension,sqlite_fts5 \
        -ldflags '-s -w -extldflags -static' -o /image/usr/local/bin/loader ./cmd/loader \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /image/tmp \
    && install -d -o 65532 -g 65532 /image/data

FROM ${RUNTIME_IMAGE}
COPY --from=build /image/ /
USER 65532:65532
WORKDIR /data
ENV LOADER_LISTEN=:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s CMD ["/usr/local/bin/loader", "serve", "--check"]
ENTRYPOINT ["/usr/local/bin/loader"]
CMD ["serve"]
