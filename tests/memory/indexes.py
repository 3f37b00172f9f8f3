from gptme_ambient.memory.index_file import read_indexes


def render_indexes(project, given, loaded=(), max_bytes=None):
    """Return the block of MEMORY.md files that a session would get, and the faults."""
    block, faults = read_indexes(project, given, loaded)
    return block.render(max_bytes), faults
