"""Sphinx's settings for the book, which `python run.py book` builds."""

import helpers

project = "VMD fault diagnosis of pumps and bearings"
release = helpers.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The book shows the outputs that the notebooks were committed with.
nb_execution_mode = "off"
nb_merge_streams = True
nb_render_markdown_format = "myst"
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4

default_role = "literal"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_title = project
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["book.css"]
html_context = {"default_mode": "light"}
# The side bar has a search box, so the bar that would hold a second one is left empty.
html_theme_options = {"use_download_button": True, "home_page_in_toc": False, "navbar_persistent": []}


def _is_made_by_scikit_learn(app, what, name, member, skip, options):
    """scikit-learn adds methods such as set_fit_request to every estimator. They are no part of this reference."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app):
    app.connect("autodoc-skip-member", _is_made_by_scikit_learn)
