"""The sentence of a conversation that answers a task, where the distilled text leaves it out."""

from gitmem.model import Exchange, Memory
from gitmem.packing.topic import Topic, sentences

_LONGEST_SENTENCE = 400
_MOST_READ = 40_000


def excerpt(topic: Topic, memory: Memory, exchange: Exchange | None) -> str:
    """Empty unless a sentence holds more of the topic's words than the memory itself does."""
    if exchange is None:
        return ""
    said = "\n".join([exchange.prompt, *exchange.steering, *exchange.replies, exchange.plan])
    short = (s for s in sentences(said[:_MOST_READ]) if len(s) <= _LONGEST_SENTENCE)
    best = max(short, key=topic.count_in, default="")
    to_beat = max(topic.count_in(memory.exchange_core), 1 if len(topic.words) > 1 else 0)
    return best if topic.count_in(best) > to_beat else ""
