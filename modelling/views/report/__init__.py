"""A fit written up as a paper's results: one HTML file, or its opening table in a notebook."""

from .document import report_html as report_html
