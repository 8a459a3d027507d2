"""Python functions to move around. No two are alike."""

TOTAL = """\
def total(items, rate):
    amount = sum(item.price * item.count for item in items)
    discounted = amount - best_discount(items, amount)
    return discounted * rate
"""

LOAD = """\
def load(path):
    with open(path, encoding="utf-8") as file:
        rows = [line.split() for line in file]
    return dict(rows)
"""

SEND = """\
def send(socket, message):
    while message:
        written = socket.write(message)
        message = message[written:]
    socket.flush()
"""


def module(*functions):
    return "\n\n".join(functions)


def in_class(name, *functions):
    lines = module(*functions).splitlines(keepends=True)
    return f"class {name}:\n" + "".join("    " * (line != "\n") + line for line in lines)
