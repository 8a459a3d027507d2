"""A little code to have memories about, and short ways to write and ask."""

CLIENT = """\
def send(request):
    attempts = 3
    return gateway.call(request, attempts)


def close(session):
    session.flush_buffers()
"""


def remember(project, text, *options, **more):
    return project.json("remember", text, *options, **more)["memory"]["id"]


def shown(project, id):
    return project.json("show", id)["memory"]


def ids(project, verb, *args):
    return [memory["id"] for memory in project.json(verb, *args)["memories"]]


def reasons(project, target, *options):
    """The freshness of each memory that `context` finds on the target itself, by id."""
    found = project.json("context", target, *options)["memories"]
    return {m["id"]: m["freshness"] for m in found if m["match"] in ("line", "symbol")}


def captured(project):
    """Have an agent write the client, and return the id of its memory."""
    project.agent(
        "Add a client that retries, because the gateway drops calls",
        "It now tries three times, because the gateway drops the first call.",
        {"client.py": CLIENT},
    )
    project.commit("Add a client")
    project.loci("init", "--no-hooks")
    (id,) = reasons(project, "client.py:send")
    return id
