"""How much one request may hold. A photo's own limits are those of the command."""

MOST_REQUEST_BYTES = 500_000_000
MOST_REQUEST_FILES = 500
MOST_DROPPED_FILES = 50_000
LONGEST_NAME = 1000

TOO_MANY_BYTES = (
    f"A request may hold {MOST_REQUEST_BYTES // 10**6} MB at most; send fewer or smaller photos."
)
