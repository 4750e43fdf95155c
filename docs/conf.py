"""Build the manual with ``sphinx-build -W docs docs/_build``."""

import re

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx_gallery.sorting import ExplicitOrder

import skfrechet

project = "skfrechet"
author = "The skfrechet developers"
copyright = "the skfrechet developers"
release = skfrechet.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates", "examples"]
templates_path = ["_templates"]
default_role = "literal"
smartquotes = False  # It would curl the quotes of option names.

autodoc_typehints = "none"
numpydoc_show_class_members = False
maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": ExplicitOrder(
        ["plot_quickstart.py", "plot_single_index.py", "plot_responses.py", "*"]
    ),
    "download_all_examples": False,
    "write_computation_times": False,
    "capture_repr": (),
}

html_theme = "pydata_sphinx_theme"
html_title = "skfrechet"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_sourcelink = False
html_sidebars = {
    page: [] for page in ("getting_started", "benchmarks", "studies", "changelog")
}
html_theme_options = {"header_links_before_dropdown": 6, "navbar_align": "left"}
html_math_renderer = "mathml"
ACCENTED = r"\\(hat|bar|tilde)\b\s*(\\[A-Za-z]+|\w|\{[^{}]*\})"


def write_mathml(writer, node):
    """Write a formula as MathML, which browsers draw with no script from the web."""
    latex = re.sub(r"\\([Bb]igg?)\b", r"\\\1l", node.astext())  # It lacks plain \Big.
    latex = re.sub(ACCENTED, r"{\g<0>{}}", latex)  # Or subscripts land underneath.
    formula = tex2mathml(latex, as_block=isinstance(node, nodes.math_block))
    if isinstance(node, nodes.math_block):
        formula = f'<div class="formula">{formula}</div>'
    writer.body.append(formula)
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
