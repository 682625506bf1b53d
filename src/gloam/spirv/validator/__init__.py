"""Checks a module against the rules of SPIR-V and of the environment that it is for.

`run` orders the work: `structure` links the decoded instructions and sorts them into functions and blocks, `flow`
builds the graph of blocks, `instructions` takes each one through `ids`, `requirements`, its row of `operations` and its
functions in `rules`, and last come the checks that need the whole module. No check recurses over the input.
"""
