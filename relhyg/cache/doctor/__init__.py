"""`doctor` says whether each configured plugin loads, and what to do if not. It changes nothing.

`reach` picks the plugins that the host reads from here, and `examine` tries their cached copies.
`follow_up` learns more about those in trouble, with `absence` and `comparison`. Then `diagnosis`
decides, with `symptoms` and `remedies`, and reads nothing.
"""
