#!/bin/sh
# snapshot.sh FOLDER COMMAND...: saves the snapshot that COMMAND streams from etcd's gateway, and prints its path.
set -eu
umask 077
file=$1/snapshot-$(date -u +%Y%m%dT%H%M%SZ).db
shift
trap 'rm -f "$file.part"' EXIT

"$@" | sed -n 's/.*"blob": *"\([^"]*\)".*/\1/p' | base64 -d >"$file.part"

# etcd ends a snapshot with the SHA-256 of what came before, so one that was cut short is found out.
stated=$(tail -c 32 "$file.part" | od -An -v -tx1 | tr -d ' \n')
actual=$(head -c -32 "$file.part" | sha256sum | cut -d ' ' -f 1)
if [ "$stated" != "$actual" ]; then
  echo 'etcd did not send a whole snapshot' >&2
  exit 1
fi
sync "$file.part"
mv "$file.part" "$file"
echo "$file"
