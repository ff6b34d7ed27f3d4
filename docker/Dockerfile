FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /src/
COPY affectgraph /src/affectgraph
RUN pip install --no-cache-dir "/src[serve,s3]" \
    && useradd --create-home --uid 1000 affectgraph \
    && install -d -o affectgraph /data /cache

USER affectgraph
ENV AFFECTGRAPH_HOME=/data AFFECTGRAPH_CACHE=/cache HF_HOME=/cache/hub HF_HUB_DISABLE_TELEMETRY=1
VOLUME ["/data", "/cache"]
EXPOSE 8765

HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/health')"]

# A container's loopback cannot be reached from outside it. The compose file publishes the port on
# the host's loopback only.
CMD ["affectgraph", "serve", "--host", "0.0.0.0"]
