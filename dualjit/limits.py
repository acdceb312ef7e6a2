"""Input past these limits is refused."""

MAX_SIDE = 8192  # pixels, of a frame
MAX_TARGETS = 1000  # at once
MAX_ID = 2**53  # above it, tools that read ids as floats would merge them
