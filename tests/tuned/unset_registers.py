"""Finds the registers of a PTX kernel that some path reads before it has written them."""

import re
from collections import defaultdict

REGISTER = re.compile(r"%(?:r|rd|rs|f|fd|p)\d+")
LABEL = re.compile(r"([$\w]+):\s")
INSTRUCTION = re.compile(r"(@\S+\s+)?(\S+)\s*(\{[^}]*\}|[^,]*)(.*)", re.DOTALL)
# Any other instruction writes its first operand, unless that is an address.
WITHOUT_RESULT = ("bar", "bra", "nanosleep")


def kernels(ptx):
    """{mangled name: body}"""
    entries = ptx.split(".entry ")[1:]
    return {
        entry.partition("(")[0]: entry[entry.index("{") : entry.rindex("}")] for entry in entries
    }


def statements(body):
    """The instructions, and the index of the one that follows each label."""
    found, labels = [], {}
    for text in re.sub(r"//.*|\.(reg|pragma)[^;]*;", "", body).split(";"):
        for label in LABEL.findall(text):
            labels[label] = len(found)
        if instruction := LABEL.sub("", text).strip("{} \t\n"):
            found.append(instruction)
    return found, labels


def unset_registers(body):
    instructions, labels = statements(body)
    writes, unset, before = [], [], defaultdict(list)
    for index, instruction in enumerate(instructions):
        guard, operation, first, rest = INSTRUCTION.fullmatch(instruction).groups("")
        has_result = not operation.startswith(WITHOUT_RESULT) and not first.startswith("[")
        writes.append(set(REGISTER.findall(first if has_result else "")))
        unset.append(set(REGISTER.findall(guard + rest + ("" if has_result else first))))
        if guard or not operation.startswith(("bra", "ret")):
            before[index + 1].append(index)
        # A loop within inline assembly has a label of its own, and changes nothing here.
        if operation.startswith("bra") and first.startswith("$"):
            before[labels[first.strip()]].append(index)
    # Each read is passed back along every path, until an instruction writes its register.
    waiting = list(range(len(instructions)))
    while waiting:
        index = waiting.pop()
        for earlier in before[index]:
            if more := unset[index] - writes[earlier] - unset[earlier]:
                unset[earlier] |= more
                waiting.append(earlier)
    return unset[0]
