"""The paper's human study: a page for raters, and the tally of their answers."""
