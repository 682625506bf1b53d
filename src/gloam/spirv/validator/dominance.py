"""Dominators of a graph, by the semi-NCA algorithm, in close to linear time. Node 0 is the root."""

from librt.vecs import append, vec
from mypy_extensions import i64


class Dominators:
    """`order` lists the reachable nodes in reverse postorder, and `parents` gives each its immediate dominator."""

    def __init__(self, successors: vec[vec[i64]]) -> None:
        size = len(successors)
        self.parents = vec[i64]([0] * size)
        # A node dominates those whose `entry` lies in its run of `extent` numbers. An unreachable one has no extent.
        self.entry = vec[i64]([-1] * size)
        self.extent = vec[i64]([0] * size)
        search = Search(successors)
        self.finish = search.finish
        self.order = vec[i64]([0] * len(search.nodes))
        for node in search.nodes:
            self.order[len(search.nodes) - 1 - self.finish[node]] = node
        self.number_tree(search.nodes, search.immediate_dominators())

    def number_tree(self, nodes: vec[i64], dominators: vec[i64]) -> None:
        for index in range(len(nodes) - 1, -1, -1):
            node = nodes[index]
            self.extent[node] += 1
            if index:
                self.parents[node] = nodes[dominators[index]]
                self.extent[self.parents[node]] += self.extent[node]
        free = vec[i64]([1] * len(self.entry))
        self.entry[0] = 0
        for index in range(1, len(nodes)):
            node = nodes[index]
            self.entry[node] = free[self.parents[node]]
            free[self.parents[node]] += self.extent[node]
            free[node] = self.entry[node] + 1

    def reaches(self, node: i64) -> bool:
        return self.extent[node] != 0

    def dominates(self, first: i64, second: i64) -> bool:
        return self.entry[first] <= self.entry[second] < self.entry[first] + self.extent[first]

    def is_back_edge(self, source: i64, target: i64) -> bool:
        return self.finish[target] >= self.finish[source]


class Search:
    """A depth-first search. Apart from `nodes` and `finish`, it speaks of nodes by their place in preorder."""

    def __init__(self, successors: vec[vec[i64]]) -> None:
        size = len(successors)
        self.nodes = vec[i64]([0], capacity=size)
        self.finish = vec[i64]([0] * size)  # By node: its place in postorder.
        self.parent = vec[i64]([0] * size)
        # The edges into each node, as linked lists. Edge 0 ends a list.
        self.first_edge = vec[i64]([0] * size)
        self.next_edge = vec[i64]([0], capacity=2 * size)
        self.edge_source = vec[i64]([0], capacity=2 * size)
        self.ancestor = vec[i64]([0] * size)
        self.least = vec[i64]([0] * size)
        self.path = vec[i64]([0] * size)
        self.search(successors)

    def search(self, successors: vec[vec[i64]]) -> None:
        preorder = vec[i64]([0] * len(successors))
        taken = vec[i64]([0] * len(successors))
        current: i64 = 0
        finished: i64 = 0
        while True:
            node = self.nodes[current]
            if taken[node] == len(successors[node]):
                self.finish[node] = finished
                finished += 1
                if not current:
                    break
                current = self.parent[current]
                continue
            target: i64 = successors[node][taken[node]]
            taken[node] += 1
            source = current
            if not preorder[target]:
                current = preorder[target] = len(self.nodes)
                self.nodes = append(self.nodes, target)
                self.parent[current] = self.ancestor[current] = source
            self.next_edge = append(self.next_edge, self.first_edge[preorder[target]])
            self.edge_source = append(self.edge_source, source)
            self.first_edge[preorder[target]] = len(self.edge_source) - 1

    def immediate_dominators(self) -> vec[i64]:
        semi = vec[i64]([0] * len(self.nodes))
        for node in range(len(self.nodes) - 1, 0, -1):
            best = self.parent[node]
            edge = self.first_edge[node]
            while edge:
                source = self.edge_source[edge]
                best = min(best, source if source <= node else self.least_above(source, node))
                edge = self.next_edge[edge]
            semi[node] = self.least[node] = best
        dominators = vec[i64]([0] * len(self.nodes))
        for node in range(1, len(self.nodes)):
            dominator = self.parent[node]
            while dominator > semi[node]:
                dominator = dominators[dominator]
            dominators[node] = dominator
        return dominators

    def least_above(self, node: i64, limit: i64) -> i64:
        """The least semidominator from `node` up through its ancestors beyond `limit`. It shortens that path."""
        length: i64 = 0
        while self.ancestor[node] > limit:
            self.path[length] = node
            length += 1
            node = self.ancestor[node]
        while length:
            length -= 1
            below = self.path[length]
            self.least[below] = min(self.least[below], self.least[node])
            self.ancestor[below] = self.ancestor[node]
            node = below
        return self.least[node]
