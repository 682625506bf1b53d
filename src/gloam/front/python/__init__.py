"""Python functions to the IR, from their syntax trees.

One walk does it all, by partial evaluation. Each expression has a meaning (`meanings`): a value of the IR, a place in
memory, or any Python object, which is then known at compile time. A function is translated again for each kind of
arguments that it is called with (`arguments`, `specialisation`). Where the walk learns too late how a variable
should have been declared, it notes a hint and translates the function again (`body`). The IR has values where Python
has objects, so afterwards `staleness` checks that the difference cannot show.
"""
