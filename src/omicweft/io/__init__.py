"""Files to MuData, and results back to files."""

from ._graphml import write_graphml
from ._read import read
from ._record import reading_notes
from ._write import table_bytes, write_h5mu, write_table

__all__ = ["read", "reading_notes", "table_bytes", "write_graphml", "write_h5mu", "write_table"]
