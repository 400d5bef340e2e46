FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
# The wheel holds the built pages, and the lock file gives every other version.
RUN uv build --wheel \
 && uv export --locked --no-default-groups --no-emit-project --output-file dist/requirements.txt \
 && uv venv /opt/cowork \
 && uv pip install --python /opt/cowork --compile-bytecode --requirement dist/requirements.txt \
 && uv pip install --python /opt/cowork --compile-bytecode --no-deps dist/*.whl

FROM python:3.12-slim
COPY --from=build /opt/cowork /opt/cowork
RUN useradd --system --create-home --uid 10001 cowork && install -d -o cowork -m 700 /data
USER cowork
WORKDIR /data
ENV PATH=/opt/cowork/bin:$PATH COWORK_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["cowork"]
CMD ["serve", "--host", "0.0.0.0"]
