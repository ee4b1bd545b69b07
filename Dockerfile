# docker build -t rankwire:0.1.0 .
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS runtime
RUN ln -s /app/dist/cli/main.js /usr/local/bin/rankwire
WORKDIR /app
ENV NODE_ENV=production
# By number, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
# Node is the first process, and each command handles SIGTERM itself.
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["--help"]

# For a builder with no network. Its context is a folder that scripts/stage-package.mjs has filled.
FROM runtime AS prebuilt
COPY . /app

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# A checkout made under a strict umask has files that user 1000 could not read.
RUN npm run build && node scripts/stage-package.mjs /package && chmod -R a+rX /package

FROM runtime
COPY --from=build /package /app
