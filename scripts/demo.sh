#!/bin/sh
# Controls the built-in cart-pole from one model, first without caution and then with it.
set -eu
cd "$(dirname "$0")/.."
out=build/demo

echo "
A pole on a cart, learnt from random pushes in which it never leans more than 6 degrees left.
The controller is not told about that unseen region. The best return is 200.
"
build/prudent run cartpole --out $out --force --set evaluate.episodes=0

echo "
Without caution:"
build/prudent evaluate $out --set evaluate.episodes=10 \
    --set controller.beta=0 --set controller.guard=false

echo "
With caution, which is the default:"
build/prudent evaluate $out --set evaluate.episodes=10

printf '\n%s\n\n' "To drive it from a pipe:"
printf '%s\n' "  printf 'x,v,theta,omega\\n0,0,0.05,0\\n' | build/prudent act $out"
