FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
# Such as "[semantic]" or "[mem0,langgraph]".
ARG EXTRAS=""
RUN python -m venv /opt/badcase && /opt/badcase/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM python:3.12-slim
RUN useradd --create-home --uid 10001 badcase && install --directory --owner badcase --mode 700 /data
COPY --from=build /opt/badcase /opt/badcase
ENV PATH=/opt/badcase/bin:$PATH BADCASE_HOME=/data PYTHONUNBUFFERED=1
# By number, so that an orchestrator can tell that it is not root.
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["badcase"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
