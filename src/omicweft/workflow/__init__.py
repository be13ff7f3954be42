"""The whole job, once, for Python, the command line and R."""
