#!/bin/bash
# In place of a link, which a wheel cannot hold.
exec -a "$0" "$(dirname "$(readlink -f "$0")")/../share/kernelgate/kernelgate" "$@"
