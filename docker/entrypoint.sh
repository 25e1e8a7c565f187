#!/bin/sh
# Run as the owner of the mounted runs or data folder, so that the files come out as theirs.
set -eu

if [ "$(id -u)" = 0 ]; then
  for folder in /antnet/runs /antnet/data; do
    owner=$(stat -c %u "$folder")
    if [ "$owner" != 0 ]; then
      exec setpriv --reuid "$owner" --regid "$(stat -c %g "$folder")" --clear-groups "$@"
    fi
  done
fi
exec "$@"
