"""How large each input may be. docs/troubleshooting.md has the same table.

Each limit is well above real use. It is there so that a wrong file costs seconds, and not all the
memory that there is.
"""

MB = 2**20

# Past these, the input is refused.
MEMORY_CHARS = 16_000
"""The text of a memory that a person or an agent writes."""
TYPED_BYTES = MB
"""What standard input or an editor gives for that text."""
ARGUMENT_CHARS = 100_000
"""An argument of an MCP tool."""
ARGUMENT_ITEMS = 100
TARGET_CHARS = 8192
"""A place in the code, such as FILE:Symbol."""
EVAL_BYTES = 16 * MB
IMPORT_BYTES = 512 * MB
MODEL_REPLY_BYTES = 4 * MB
PROXY_REQUEST_BYTES = 256 * MB
INCOMING_BYTES = 1024 * MB
"""The new notes of one sync. A few kilobytes of packed objects can stand for far more."""

# Past these, the item is passed over.
NOTE_BYTES = 32 * MB
RECORD_BYTES = 256 * 1024
TRANSCRIPT_LINE_BYTES = 48 * MB
HOOK_PAYLOAD_BYTES = 48 * MB
PARSED_FILE_BYTES = 1_000_000

# Past these, the text is cut.
PROMPT_CHARS = 20_000
REPLY_CHARS = 12_000
QUERY_CHARS = 20_000
COMMIT_BYTES = 256 * 1024
