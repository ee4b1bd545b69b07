ARG RANKWIRE_IMAGE=rankwire:0.1.0
FROM ${RANKWIRE_IMAGE}
WORKDIR /project
# What `npm ci` would install.
COPY packages node_modules
COPY src src
