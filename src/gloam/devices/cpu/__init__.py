"""Runs the IR on numpy arrays: one lane for each invocation, in lockstep under masks.

`lanes` says how values are held. `plan` turns functions into steps, which `interpreter` runs on a wave of invocations
that `compute` or `drawing` has laid out. `checks` and `debugger` watch the steps go by.
"""
