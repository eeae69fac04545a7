"""llvmlite's builder, with a short way for the commonest instructions.

llvmlite makes an object for each instruction, finds it a name, and later formats it as text. For a small kernel that
takes half as long as LLVM's own work. These are written as text at once, and LLVM's parser checks their types.
"""

from itertools import count

from llvmlite import ir


class _Written(ir.Value):
    """As much of an instruction as llvmlite asks of an operand or of a line of a block."""

    def __init__(self, kind: ir.Type, name: str, text: str) -> None:
        self.type, self.name, self.text = kind, name, text

    def get_reference(self) -> str:
        return self.name

    def __str__(self) -> str:
        return self.text


def typed(operand: ir.Value) -> str:
    return f"{operand.type!s} {operand.get_reference()}"


class Emitter(ir.IRBuilder):
    def __init__(self, block: ir.Block) -> None:
        super().__init__(block)
        self._numbers = count()

    def write(self, kind: ir.Type | None, text: str) -> ir.Value:
        """Add an instruction to the end of the block. Its result is of this `kind`, if it has one."""
        block, name = self.block, f"%v{next(self._numbers)}"
        block.instructions.append(written := _Written(kind, name, text if kind is None else f"{name} = {text}"))
        self.position_at_end(block)
        return written

    def apply(self, kind: ir.Type, opcode: str, *operands: ir.Value) -> ir.Value:
        """An instruction that lists each operand with its type."""
        return self.write(kind, f"{opcode} {', '.join(map(typed, operands))}")

    def combine(self, kind: ir.Type, opcode: str, a: ir.Value, b: ir.Value) -> ir.Value:
        """An instruction on two operands of one type."""
        return self.write(kind, f"{opcode} {a.type!s} {a.get_reference()}, {b.get_reference()}")

    def convert(self, kind: ir.Type, opcode: str, operand: ir.Value) -> ir.Value:
        return self.write(kind, f"{opcode} {typed(operand)} to {kind!s}")

    def invoke_at(self, kind: ir.Type | None, function: ir.Value, *operands: ir.Value) -> ir.Value:
        """Call a function, or whatever a pointer points to."""
        arguments = ", ".join(map(typed, operands))
        return self.write(kind, f"call {'void' if kind is None else kind!s} {function.get_reference()}({arguments})")

    def intrinsic(self, kind: ir.Type | None, name: str, *operands: ir.Value) -> ir.Value:
        if (function := self.module.globals.get(name)) is None:
            signature = ir.FunctionType(ir.VoidType() if kind is None else kind, [each.type for each in operands])
            function = ir.Function(self.module, signature, name)
        return self.invoke_at(kind, function, *operands)
