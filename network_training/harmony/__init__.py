"""Teaching the grader, which fits an element to the light of its scene."""
