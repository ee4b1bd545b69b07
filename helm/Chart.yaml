apiVersion: v2
name: rankwire
description: MPI for TypeScript. Runs a program on N ranks, or N ranks that wait for gRPC calls.
type: application
version: 0.1.0
appVersion: 0.1.0
# The first to enable backoffLimitPerIndex, podReplacementPolicy and sidecars by default. "-0" admits vendors' builds.
kubeVersion: ">=1.29.0-0"
keywords: [mpi, allreduce, grpc]
