from importlib.metadata import version as installed

project = "omicweft"
author = "The omicweft developers"
copyright = "2027, the omicweft developers"
version = release = installed(project)

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
]
myst_enable_extensions = ["colon_fence", "deflist", "dollarmath"]
myst_heading_anchors = 3
nb_execution_timeout = 600
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_output_stderr = "remove"
default_role = "literal"
exclude_patterns = ["_build"]
templates_path = ["_templates"]
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "sphinx_book_theme"
html_title = project
html_show_sourcelink = False
html_static_path = ["../vignettes/outputs.css"]
html_css_files = ["outputs.css"]
