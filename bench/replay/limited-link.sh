#!/usr/bin/env bash
# Predicted time beside measured time, for two ranks and a window shard on links of 100 Mbit/s.
# Run it as root from the repository's root. It makes network namespaces of its own, and removes them.
set -euo pipefail
rankwire=(node "$PWD/dist/cli/main.js")
work=$(mktemp -d)
net=rankwire-$$
services=()
finish() {
  ((${#services[@]} == 0)) || kill "${services[@]}"
  for name in switch 0 1 2; do ip netns delete "$net-$name"; done
  rm -rf "$work"
}
trap finish EXIT

ip netns add "$net-switch"
ip -n "$net-switch" link add hub up type bridge
for host in 0 1 2; do
  ip netns add "$net-$host"
  ip -n "$net-switch" link add "port$host" type veth peer name wire netns "$net-$host"
  ip -n "$net-switch" link set "port$host" master hub up
  ip -n "$net-$host" address add "10.77.0.1$host/24" dev wire
  for device in wire lo; do ip -n "$net-$host" link set "$device" up; done
  tc -n "$net-$host" qdisc add dev wire root tbf rate 100mbit burst 3200 latency 200ms
  tc -n "$net-switch" qdisc add dev "port$host" root tbf rate 100mbit burst 3200 latency 200ms
done

export RANKWIRE_TOKEN=$RANDOM$RANDOM$RANDOM$RANDOM
ip netns exec "$net-2" "${rankwire[@]}" window --listen 10.77.0.12:7401 &>"$work/window.log" &
services+=($!)
ip netns exec "$net-2" "${rankwire[@]}" coordinator --listen 10.77.0.12:7400 --window 10.77.0.12:7401 &>"$work/coordinator.log" &
services+=($!)

# Runs a command as both ranks, and prints the milliseconds that it took.
job() {
  local start ranks=() rank
  start=$(date +%s%3N)
  for rank in 0 1; do
    RANKWIRE_COORDINATOR=10.77.0.12:7400 RANKWIRE_SIZE=2 RANKWIRE_RANK=$rank RANKWIRE_NODE=node-$rank \
      ip netns exec "$net-$rank" "${rankwire[@]}" "$@" >/dev/null &
    ranks+=($!)
  done
  wait "${ranks[@]}"
  echo $(($(date +%s%3N) - start))
}

echo 'import { run } from "rankwire"; await run(() => {});' >"$work/empty.ts"
head -c 30000000 /dev/urandom | base64 >"$work/lines"
job calibrate --out "$work/platform.json" >/dev/null
cat "$work/platform.json"
startup=$(job rank "$work/empty.ts")

compare() {
  echo "$1: measured $(($(job rank "$@") - startup)) ms, less $startup ms of start-up"
  "${rankwire[@]}" sim -n 2 --platform "$work/platform.json" --measure-compute "$@" 2>&1 | grep Predicted
}
compare examples/heat.ts --size 512 --steps 1000 --out "$work/heat.png"
compare examples/sort.ts "$work/lines" "$work/sorted"
