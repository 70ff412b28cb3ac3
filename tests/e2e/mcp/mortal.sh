#!/bin/sh
# A stand-in for an older stdio server, which exits at `die` and at any method that it does not
# know. It notes each call in the file $1.
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"notifications/'*) continue ;;
    *'"initialize"'*)
      result='{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"m","version":"1"}}' ;;
    *'"tools/list"'*)
      result='{"tools":[{"name":"pid","inputSchema":{"type":"object"}},{"name":"die","inputSchema":{"type":"object"}}]}' ;;
    *'"pid"'*) echo pid >>"$1"; result='{"content":[{"type":"text","text":"'$$'"}]}' ;;
    *'"die"'*) echo die >>"$1"; exit 1 ;;
    *) exit 1 ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
