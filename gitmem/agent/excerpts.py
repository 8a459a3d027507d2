"""The sentence of a conversation that answers a task, where the distilled text leaves it out."""

from gitmem.agent.evidence import inert
from gitmem.agent.topic import Topic, sentences, word_set
from gitmem.model import Exchange, Memory

_LONGEST_SENTENCE = 400
_MOST_READ = 40_000
_FEWEST_WORDS_OF_AN_ANSWER = 3


def excerpt(topic: Topic, memory: Memory, exchange: Exchange | None) -> str:
    """A sentence with more of the topic's words than the memory, or else an answer it lacks."""
    if exchange is None:
        return ""
    said = "\n".join([exchange.prompt, *exchange.steering, *exchange.replies, exchange.plan])
    short = (s for s in sentences(said[:_MOST_READ]) if len(s) <= _LONGEST_SENTENCE)
    best = max(short, key=topic.count_in, default="")
    to_beat = max(topic.count_in(memory.exchange_core), 1 if len(topic.words) > 1 else 0)
    return best if topic.count_in(best) > to_beat else _lost_answer(memory, exchange)


def _lost_answer(memory: Memory, exchange: Exchange) -> str:
    """An answer need not repeat its question's words, and a question alone is no evidence."""
    if exchange.edits or exchange.commit_calls or not exchange.replies:
        return ""
    kept = word_set(f"{memory.exchange_core} {memory.specific_context}")
    answer = exchange.replies[-1]
    if (
        kept <= word_set(exchange.prompt)
        and len(word_set(answer) - kept) >= _FEWEST_WORDS_OF_AN_ANSWER
    ):
        return inert(answer, _LONGEST_SENTENCE)
    return ""
