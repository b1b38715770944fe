"""Holds the allow-list of statements and functions."""

from broker.plans.language.expressions import ExpressionReader, Syntax, line_of, parts_of, unsupported
from broker.plans.language.tree import Node, Script


class StatementReader(ExpressionReader):
    def script(self, root: Syntax) -> Script:
        body = self._block(parts_of(root), 1)
        self.names.resolve()
        self._mark_last_handlers(body[2])
        if main := self._main_function(body[2]):
            self._mark_last_handlers(main[3][2])
        return Script(body, self.calls, self.catchers > 0)

    def _main_function(self, statements: list[Node]) -> Node | None:
        """Return the function that the last statement calls, if nothing else can call it."""
        if not statements or statements[-1][0] not in ("return", "expression"):
            return None
        call = statements[-1][2]
        call = call[2] if call[0] == "await" else call
        if call[0] != "call":
            return None
        callee = call[2]
        if callee[0] == "variable" and self.names.mentions(variable := callee[2].variable) == 2:
            declared = (node[3] for node in statements if node[0] == "hoisted" and node[2][2].variable is variable)
            callee = next(declared, variable.constant)
        return callee if callee and callee[0] == "function" and not callee[5] else None

    def _mark_last_handlers(self, statements: list[Node]) -> None:
        for position, statement in enumerate(statements):
            if statement[0] == "try" and not statement[5] and _ends(statement[4], statements[position + 1 :]):
                statements[position] = (*statement[:6], True)
                self.catchers -= 1

    def _block(self, parts: list[Syntax], line: int) -> Node:
        statements = [self.read(part) for part in parts]
        return ("block", line, sorted(statements, key=lambda statement: statement[0] != "hoisted"))

    def read_statement_block(self, syntax: Syntax, line: int) -> Node:
        outer = self.names.enter()
        block = self._block(parts_of(syntax), line)
        self.names.scope = outer
        return block

    def read_empty_statement(self, syntax: Syntax, line: int) -> Node:
        return ("block", line, [])

    def read_expression_statement(self, syntax: Syntax, line: int) -> Node:
        return ("expression", line, self.read(parts_of(syntax)[0]))

    def read_lexical_declaration(self, syntax: Syntax, line: int) -> Node:
        keyword, declared = syntax.child(0).type, []
        for part in parts_of(syntax):
            target, value = self.pattern(part.child_by_field_name("name"), keyword), self.field(part, "value")
            if keyword == "const" and target[0] == "variable":
                self.names.scope.variables[target[2].name].constant = value
            declared.append((target, value))
        return ("declare", line, keyword, declared)

    read_variable_declaration = read_lexical_declaration

    def function(self, syntax: Syntax, line: int) -> Node:
        marks = {child.type for child in syntax.children if not child.is_named}
        if marks & {"*", "get", "set", "static", "static get"}:
            raise unsupported(line, "generators, getters or setters")
        outer = self.names.enter(function=True)
        single = syntax.child_by_field_name("parameter")
        given = [single] if single else parts_of(syntax.child_by_field_name("parameters"))
        parameters = ("items", line, [self.pattern(parameter, "let") for parameter in given])
        self.names.enter(holds_vars=True)
        self.names.scope.variables.update(self.names.scope.parent.variables)  # type: ignore[union-attr]
        body = syntax.child_by_field_name("body")
        if body.type == "statement_block":
            block = self._block(parts_of(body), line)
        else:
            block = ("block", line, [("return", line_of(body), self.read(body))])
        self.names.scope = outer
        return ("function", line, parameters, block, "async" in marks, None)

    read_arrow_function = function

    def read_function_expression(self, syntax: Syntax, line: int) -> Node:
        outer, name = self.names.enter(), syntax.child_by_field_name("name")
        own_name = self.pattern(name, "let") if name else None
        function = self.function(syntax, line)
        self.names.scope = outer
        return (*function[:5], own_name)

    def read_function_declaration(self, syntax: Syntax, line: int) -> Node:
        return ("hoisted", line, self.pattern(syntax.child_by_field_name("name"), "let"), self.function(syntax, line))

    def read_if_statement(self, syntax: Syntax, line: int) -> Node:
        return ("if", line, *(self.field(syntax, name) for name in ("condition", "consequence", "alternative")))

    def read_else_clause(self, syntax: Syntax, line: int) -> Node:
        return self.read(parts_of(syntax)[0])

    def read_while_statement(self, syntax: Syntax, line: int) -> Node:
        return ("for", line, None, self.field(syntax, "condition"), None, self.field(syntax, "body"))

    def read_do_statement(self, syntax: Syntax, line: int) -> Node:
        return ("do", line, None, self.field(syntax, "condition"), None, self.field(syntax, "body"))

    def read_for_statement(self, syntax: Syntax, line: int) -> Node:
        outer = self.names.enter()
        start, test, step = (self._clause(syntax, name) for name in ("initializer", "condition", "increment"))
        loop = ("for", line, start, test, step, self.field(syntax, "body"))
        self.names.scope = outer
        return loop

    def _clause(self, syntax: Syntax, name: str) -> Node | None:
        clause = syntax.child_by_field_name(name)
        return None if clause is None or clause.type == "empty_statement" else self.read(clause)

    def read_for_in_statement(self, syntax: Syntax, line: int) -> Node:
        kind, operator = syntax.child_by_field_name("kind"), syntax.child_by_field_name("operator").type
        keyword = kind.type if kind else ""
        if syntax.child_by_field_name("value") or keyword not in ("", "var", "let", "const"):
            raise unsupported(line, "this form of loop")
        outer, awaited = self.names.enter(), any(child.type == "await" for child in syntax.children)
        target, over = self.pattern(syntax.child_by_field_name("left"), keyword), self.field(syntax, "right")
        loop = ("each", line, keyword, target, operator, over, self.field(syntax, "body"), awaited)
        self.names.scope = outer
        return loop

    def read_switch_statement(self, syntax: Syntax, line: int) -> Node:
        subject, outer, cases = self.field(syntax, "value"), self.names.enter(), []
        for case in parts_of(syntax.child_by_field_name("body")):
            test = self.field(case, "value")
            statements = self._block(parts_of(case)[test is not None :], line)[2]
            if statements and statements[0][0] == "hoisted":
                raise unsupported(statements[0][1], "a function declaration directly in a case")
            cases.append((test, statements))
        self.names.scope = outer
        return ("switch", line, subject, cases)

    def read_labeled_statement(self, syntax: Syntax, line: int) -> Node:
        return ("labelled", line, self.word(syntax.child_by_field_name("label")), self.field(syntax, "body"))

    def read_break_statement(self, syntax: Syntax, line: int) -> Node:
        label = syntax.child_by_field_name("label")
        return ("jump", line, syntax.child(0).type, self.word(label) if label else "")

    read_continue_statement = read_break_statement

    def read_return_statement(self, syntax: Syntax, line: int) -> Node:
        value = parts_of(syntax)
        return (syntax.child(0).type, line, self.read(value[0]) if value else ("global", line, "undefined"))

    read_throw_statement = read_return_statement

    def read_try_statement(self, syntax: Syntax, line: int) -> Node:
        self.catchers += 1
        body, caught, handler, last = self.field(syntax, "body"), None, None, None
        if clause := syntax.child_by_field_name("handler"):
            outer, parameter = self.names.enter(), clause.child_by_field_name("parameter")
            caught = self.pattern(parameter, "let") if parameter else None
            handler = self.field(clause, "body")
            self.names.scope = outer
        if clause := syntax.child_by_field_name("finalizer"):
            last = self.field(clause, "body")
        return ("try", line, body, caught, handler, last, False)


def _ends(handler: Node | None, following: list[Node]) -> bool:
    """Tell whether the plan is over once this handler has reported the error."""
    return bool(handler and handler[2] and (not following or handler[2][-1][0] in ("return", "throw")))
