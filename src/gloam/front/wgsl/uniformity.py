"""Whether barriers, derivatives and subgroup operations are reached by all invocations at once.

Each function is walked once for each scope, callees first, and leaves a summary for its callers. Every value depends
on the control flow where it is computed, so that edge is added once for a statement and not for each operand.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.types import FUNCTION, READ, Pointer
from gloam.front.wgsl import tokens, tree
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import CONTINUES, NEXT, RETURNS, RUNTIME, Call, Declaration, Expression, Function, is_whole
from gloam.front.wgsl.uniformity_graph import Meeting, Node, Variables, paths_to_non_uniform, reach
from gloam.front.wgsl.uniformity_rules import (
    SUBGROUP,
    UNIFORM_DISTANCE,
    WHOLE,
    Requirement,
    is_uniform_input,
    report,
    scope_of,
    varies,
)

SEVERITIES: Final = ("error", "warning", "info")


class Summary:
    """A function's inputs are numbered: 0 is control flow, 2i+1 is parameter i, and 2i+2 is what that points to.

    `needs` has the call of a built-in that makes an input have to be uniform. `result`, and `outputs` by parameter,
    have the inputs that they depend on, with -1 for something non-uniform.
    """

    def __init__(self) -> None:
        self.needs: dict[int, Call] = {}
        self.result: list[int] = []
        self.outputs: dict[int, list[int]] = {}


def check_uniformity(checker: Checker, functions: list[Function]) -> None:
    for scope in (WHOLE, SUBGROUP):
        if not any(function.collectives & scope for function in functions):
            continue
        wanted: set[Declaration] = set()
        for function in reversed(functions):
            if function.is_sound and (function.collectives & scope or function in wanted):
                wanted.add(function)
                wanted.update(function.needs())
        summaries: dict[Function, Summary] = {}
        for function in functions:
            if function in wanted:
                summaries[function] = Analysis(checker, function, scope, summaries).run()


class Analysis(Variables):
    def __init__(self, checker: Checker, function: Function, scope: int, summaries: dict[Function, Summary]) -> None:
        super().__init__()
        self.checker = checker
        self.function = function
        self.scope = scope
        self.summaries = summaries
        self.flow = Node(None, [])
        self.inputs = {self.flow: 0}
        self.result = Node(None, [])
        self.exit = Meeting(0, function.body.start)
        self.requirements: list[Requirement] = []
        self.values: dict[Declaration, Node] = {}  # Of lets and parameters.
        self.breaks: list[Meeting] = []
        self.continues: list[Meeting] = []
        self.nodes: list[Node] = []  # Those of loops, whose cycles are cut at the end.

    def run(self) -> Summary:
        function = self.function
        for index, parameter in enumerate(function.parameters):
            varying = any(
                each.parameter == index and not is_uniform_input(each, function.stage, self.scope)
                for each in function.inputs
            )
            self.values[parameter] = node = Node(parameter if varying else None, [], varying)
            self.inputs[node] = 2 * index + 1
            if isinstance(parameter.type, Pointer) and parameter.space is FUNCTION:
                self.contents[parameter] = node = Node(None, [])
                self.inputs[node] = 2 * index + 2
        self.statement(function.body)
        if function.body.behavior & NEXT:
            self.arrive(self.exit)
        self.undo(0)
        self.settle(self.exit)
        summary = self.summarize()
        for node in self.nodes:
            node.sources = []
        return summary

    def summarize(self) -> Summary:
        summary = Summary()
        reached: list[Node] = []
        for requirement in self.requirements:
            reach(requirement.node, 1, reached)
        steps = paths_to_non_uniform(reached) if any(node.is_non_uniform for node in reached) else {}
        reported: set[Call] = set()
        for requirement in self.requirements:
            if requirement.node in steps and requirement.site not in reported:
                reported.add(requirement.site)
                report(self.checker, requirement, steps)
        if self.function.stage:
            return summary
        for severity in SEVERITIES:
            for requirement in self.requirements:
                if requirement.cause.severity == severity and requirement.node not in steps:
                    for number in self.inputs_of(requirement.node, 2):
                        summary.needs[number] = requirement.cause
        summary.result = self.inputs_of(self.result, 3)
        for index, parameter in enumerate(self.function.parameters):
            if parameter in self.contents:
                summary.outputs[index] = self.inputs_of(self.contents[parameter], 4 + index)
        return summary

    def inputs_of(self, node: Node, visit: int) -> list[int]:
        reached: list[Node] = []
        reach(node, visit, reached)
        numbers = [self.inputs[each] for each in reached if each in self.inputs]
        return [-1] if any(each.is_non_uniform for each in reached) else numbers

    def statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Valued):
            node = Node(statement, [self.flow])
            if statement.initializer is not None:
                self.value(statement.initializer, node)
            (self.contents if statement.keyword == tokens.VAR else self.values)[statement] = node
        elif isinstance(statement, tree.Assignment):
            self.assignment(statement)
        elif isinstance(statement, tree.Block):
            for inner in statement.statements:
                self.statement(inner)
                if not inner.behavior & NEXT:
                    break
        elif isinstance(statement, tree.If):
            otherwise = statement.otherwise or tree.Statement(0, 0)
            self.branches(statement, statement.condition, [statement.then, otherwise])
        elif isinstance(statement, tree.Switch):
            self.branches(statement, statement.selector, [case.body for case in statement.cases])
        elif isinstance(statement, tree.Loop):
            self.loop(statement)
        elif isinstance(statement, tree.Evaluation):
            self.value(statement.expression, Node(None, []))
        elif isinstance(statement, tree.Jump):
            self.jump(statement)

    def assignment(self, assignment: tree.Assignment) -> None:
        target = assignment.target
        node = Node(assignment, [self.flow])
        if assignment.operator:
            self.value(target, node)
        else:
            self.gather(target, node)
        assert assignment.value is not None and target.root is not None
        self.value(assignment.value, node)
        self.store(target, target.root, node)

    def store(self, view: Expression, root: Declaration, node: Node) -> None:
        if root.space is FUNCTION:
            if not is_whole(view):
                node.sources.append(self.contents[root])
            self.change(root, node)

    def jump(self, jump: tree.Jump) -> None:
        if jump.value is not None:
            self.result.sources.append(self.flow)
            self.value(jump.value, self.result)
        if jump.keyword == tokens.RETURN:
            self.arrive(self.exit)
        elif jump.keyword != tokens.DISCARD:
            self.arrive(self.breaks[-1] if jump.keyword == tokens.BREAK else self.continues[-1])

    def condition(self, expression: Expression) -> Node:
        node = Node(expression, [self.flow])
        self.value(expression, node)
        return node

    def branches(self, statement: tree.Statement, selector: Expression, arms: list[tree.Statement]) -> None:
        before = self.flow
        inside = self.condition(selector)
        after = Node(None, [])
        mark = len(self.trail)
        logged = len(self.changes)
        meeting = Meeting(logged, statement.start)
        if isinstance(statement, tree.Switch):
            self.breaks.append(meeting)
        for arm in arms:
            self.flow = inside
            self.statement(arm)
            after.sources.append(self.flow)
            if arm.behavior & NEXT:
                self.arrive(meeting)
            self.undo(mark)
        if isinstance(statement, tree.Switch):
            self.breaks.pop()
        if all(outer.seen <= logged for outer in [self.exit, *self.breaks[-1:], *self.continues[-1:]]):
            del self.changes[logged:]  # They are undone, and would be read again at each level of nesting.
        self.settle(meeting)
        self.flow = before if statement.behavior == NEXT else after

    def loop(self, loop: tree.Loop) -> None:
        before = self.flow
        self.flow = start = Node(None, [before])
        starts = {
            variable: Node(None, [self.contents[variable]]) for variable in loop.assigned if variable in self.contents
        }
        for variable, node in starts.items():
            self.change(variable, node)
        self.nodes += [start, *starts.values()]
        mark = len(self.trail)
        leaving = Meeting(len(self.changes), loop.start)
        self.breaks.append(leaving)
        self.continues.append(Meeting(len(self.changes), self.function.body.end + (1 << 40)))
        if loop.condition is not None:
            self.flow = self.condition(loop.condition)
            self.arrive(leaving)
        self.statement(loop.body)
        continuing = self.continues.pop()
        if loop.body.behavior & NEXT:
            self.arrive(continuing)
        if loop.body.behavior & (NEXT | CONTINUES):
            self.undo(mark)
            self.settle(continuing)
            if loop.continuing is not None:
                self.statement(loop.continuing)
            if loop.break_if is not None:
                self.flow = self.condition(loop.break_if)
                self.arrive(leaving)
            start.sources.append(self.flow)
            for variable, node in starts.items():
                node.sources.append(self.contents[variable])
        self.breaks.pop()
        self.undo(mark)
        self.settle(leaving)
        if not loop.behavior & RETURNS:
            self.flow = before

    def value(self, expression: Expression, into: Node) -> None:
        """Makes `into` depend on the value of an expression."""
        if expression.stage == RUNTIME:
            self.gather(expression, into)
            if expression.is_reference:
                self.load(expression, into)

    def load(self, view: Expression, into: Node) -> None:
        root = view.root
        assert root is not None
        if root.space is FUNCTION:
            into.sources.append(self.contents[root])
        elif root.access != READ:
            into.sources.append(Node(view, [], True))

    def gather(self, expression: Expression, into: Node) -> None:
        """As `value`, but for a reference, only on which memory it refers to."""
        if isinstance(expression, tree.Name):
            declaration = expression.declaration
            if not expression.is_reference and declaration is not None and declaration.scope_end:
                into.sources.append(self.values[declaration])
        elif isinstance(expression, Call):
            self.call(expression, into)
        elif isinstance(expression, tree.Binary):
            if expression.op is not None:
                self.value(expression.left, into)
                self.value(expression.right, into)
                return
            before = self.flow
            self.flow = self.condition(expression.left)
            into.sources.append(self.flow)
            self.value(expression.right, into)
            self.flow = before
        elif isinstance(expression, (tree.Member, tree.Index)):
            if expression.is_reference:
                self.gather(expression.base, into)
            else:
                self.value(expression.base, into)
            if isinstance(expression, tree.Index):
                self.value(expression.index, into)
        elif isinstance(expression, tree.Unary):
            if expression.operator == tokens.AMPERSAND:
                self.gather(expression.operand, into)
            else:
                self.value(expression.operand, into)

    def call(self, call: Call, into: Node) -> None:
        callee, resolution = call.callee.declaration, call.resolution
        if isinstance(callee, Function):
            self.function_call(call, self.summaries[callee], into)
            return
        required = -1
        if resolution is not None:
            builtin = resolution.builtin
            if builtin.collective and call.severity != "off" and scope_of(builtin, self.checker.features) == self.scope:
                self.requirements.append(Requirement(self.flow, call, call, None))
                required = 0 if builtin.op is ops.UNIFORM_LOAD else 1 if builtin.op in UNIFORM_DISTANCE else -1
            if varies(call, builtin, self.scope):
                into.sources.append(Node(call, [], True))
        for index in range(len(call.arguments)):
            argument = call.arguments[index]
            if index == required:
                node = Node(None, [self.flow])
                self.value(argument, node)
                into.sources.append(node)
                self.requirements.append(Requirement(node, call, call, argument))
            else:
                self.value(argument, into)

    def function_call(self, call: Call, summary: Summary, into: Node) -> None:
        inputs = [self.flow]
        for argument in call.arguments:
            node = Node(None, [self.flow])
            self.value(argument, node)
            inputs += [node, node]
        for index in summary.outputs:
            inputs[2 * index + 2] = node = Node(None, [inputs[2 * index + 1]])
            self.load(call.arguments[index], node)
        if -1 in summary.result or summary.outputs:
            inputs.append(Node(call, [], True))  # Which the number -1 selects.
        for number, cause in summary.needs.items():
            self.requirements.append(
                Requirement(inputs[number], call, cause, call.arguments[(number - 1) // 2] if number else None)
            )
        for number in summary.result:
            into.sources.append(inputs[number])
        for index, numbers in summary.outputs.items():
            argument = call.arguments[index]
            assert argument.root is not None
            self.store(
                argument, argument.root, Node(None, [inputs[2 * index + 1]] + [inputs[number] for number in numbers])
            )
