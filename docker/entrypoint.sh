#!/bin/sh
# Run as the owner of the first mounted folder, so that the files come out as theirs.
set -eu

if [ "$(id -u)" = 0 ]; then
  for folder in /antnet/runs /antnet/data /antnet/models; do
    owner=$(stat -c %u "$folder")
    if [ "$owner" != 0 ]; then
      exec setpriv --reuid "$owner" --regid "$(stat -c %g "$folder")" --clear-groups "$@"
    fi
  done
fi
exec "$@"
