"""Build the manual and the API reference with `sphinx-build -W docs site`."""

project = "gpuboruta"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
html_theme = "furo"
html_title = project
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
# Every parameter and result is listed, in order, with a type and a description.
numpydoc_validation_checks = {"GL08", "PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "RT03", "SS01"}
