"""Fit the weights of the reason ranker, and score them on corpora that they were not fitted on.

    python -m tests.bench.fit_reasons FOLDER [--write]

FOLDER holds the corpora that `tests.bench.corpora` laid out. Each is scored with weights fitted on
the others, and then all are fitted together. `--write` stores those weights in the package.
"""

import argparse
import json
import re
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from gitmem.distil import ranker
from gitmem.distil.choosing import answer, candidates
from gitmem.distil.passages import passage_at
from gitmem.distil.ranker import Change, Ranker, Weights, confidence_features
from gitmem.distil.reasons import Explainer, change_of
from gitmem.git.diffs import commit_diffs
from gitmem.ingest.reasons import passages_of, source_of
from gitmem.locate.authorship import Authorship
from gitmem.locate.target import resolve_target
from gitmem.talk.quotes import quotes
from gitmem.talk.sentences import Role
from gitmem.workspace import Workspace
from tests.bench.corpora import CASES, CORPORA

# Every ranking feature is worded so that more of it is better. With about a hundred cases, the fit
# starts from equal weights and is held near them.
EQUAL_WEIGHT = 0.6
RANKING_PENALTY = 3.0
CONFIDENCE_PENALTY = 0.5
NEWTON_STEPS = 20


class Case(NamedTuple):
    question: tuple[Ranker, Change]
    keys: list


def read_cases(repository, path):
    with Workspace(Path(repository).resolve()) as workspace:
        rows = map(json.loads, Path(path).read_text().splitlines())
        return [Case(question_at(workspace, r["file"], r["line"]), r["keys"]) for r in rows]


def question_at(workspace, path, line):
    """Return what the import asked the ranker about a line, or else what its commit says."""
    target = resolve_target(workspace, f"{workspace.repo.root / path}:{line}")
    written = Authorship(workspace, target).of(line)
    origin, anchor = written.origin, written.anchor
    commit = workspace.commits.get(origin.commit)
    blob = workspace.repo.objects.info(f"{origin.commit}:{origin.path}").id
    lines = workspace.repo.objects.read(blob).decode(errors="replace").split("\n")
    if anchor and anchor.basis == "edit" and anchor.commit == commit.id:
        source = source_of(workspace, workspace.journal.exchange(anchor.id), [commit])
        for passage in passages_of(anchor, lines):
            if passage.first <= origin.line <= passage.last:
                return Explainer(source).question(passage, commit.message)
    symbols = workspace.tracker.outline(origin.path, blob)
    ((_, diffs),) = commit_diffs(workspace.repo, [commit.id])
    passage = passage_at(origin.path, lines, origin.line, symbols)
    size = sum(len(diff.added) for diff in diffs)
    return Ranker(quotes(commit.message, Role.COMMIT)), change_of(passage, size)


def meets(keys, text):
    """Return whether a text holds a word of each group."""
    text = " ".join(text.lower().replace("’", "'").split())

    def holds(key):
        return re.search(r"(?<![a-z0-9])" * key[0].isalnum() + re.escape(key), text)

    return bool(keys) and all(any(map(holds, group)) for group in keys)


def with_weights(question, weights):
    quote_ranker, change = question
    return Ranker(quote_ranker.quotes, weights), change


def fit_ranking(cases):
    """Maximise the chance, under a softmax, that the top quote is one that gives the reason."""
    examples = []
    for (quote_ranker, change), keys in cases:
        is_right = np.array([meets(keys, quote.text()) for quote in quote_ranker.quotes])
        if is_right.any():
            columns = quote_ranker.wording_features() | quote_ranker.change_features(change)
            examples.append((np.array(list(columns.values()), dtype=float).T, is_right))
    weights = np.full(len(columns), EQUAL_WEIGHT)
    for _ in range(NEWTON_STEPS):
        gradient = RANKING_PENALTY * (EQUAL_WEIGHT - weights)
        curvature = RANKING_PENALTY * np.eye(len(weights))
        for features, is_right in examples:
            chances = np.exp(features @ weights)
            chances /= chances.sum()
            wanted = chances * is_right / (chances @ is_right)
            centred = features - chances @ features
            gradient += wanted @ centred
            curvature += centred.T * chances @ centred
        weights += np.linalg.solve(curvature, gradient)
    return dict(zip(columns, weights.round(2).tolist(), strict=True))


def fit_confidence(cases, ranking):
    """Fit a logistic regression of whether the chosen quote gave the reason."""
    rows, told = [], []
    for question, keys in cases:
        chosen = next(iter(candidates(*with_weights(question, Weights(ranking, {})))), None)
        if chosen and chosen.quote.is_reason:
            rows.append(confidence_features(chosen, question[1]))
            told.append(meets(keys, chosen.quote.text()))
    features = np.array([list(row.values()) for row in rows], dtype=float)
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-features @ weights))
        gradient = (told - chances) @ features - CONFIDENCE_PENALTY * weights
        curvature = features.T * (chances * (1 - chances)) @ features
        weights += np.linalg.solve(curvature + CONFIDENCE_PENALTY * np.eye(len(weights)), gradient)
    return dict(zip(rows[0], weights.round(2).tolist(), strict=True))


def fit(cases):
    ranking = fit_ranking(cases)
    return Weights(ranking, fit_confidence(cases, ranking))


def report(name, cases, weights):
    rows = []
    for question, keys in cases:
        reason = answer(*with_weights(question, weights))
        text, stated = (reason.text, reason.stated) if reason else ("", False)
        rows.append((bool(keys), stated, meets(keys, text)))
    has_reason, stated, told = np.array(rows).T
    print(
        f"{name}: told {told[has_reason].mean():.2f} of {has_reason.sum()},"
        f" stated {stated[has_reason].mean():.2f}, trust {told[stated].mean():.2f},"
        f" stated without a reason {stated[~has_reason].sum()} of {(~has_reason).sum()}"
    )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    corpora = {
        name: read_cases(repository, CASES / name / "why.jsonl")
        for name in CORPORA
        if (repository := options.folder / name / "repo").is_dir()
    }
    if not corpora:
        parser.error(f"{options.folder} holds no corpus")
    for name, cases in corpora.items():
        if others := [case for other in corpora if other != name for case in corpora[other]]:
            report(f"{name}, left out", cases, fit(others))
    cases = [case for corpus in corpora.values() for case in corpus]
    weights = fit(cases)
    report("all, fitted", cases, weights)
    encoded = msgspec.json.format(msgspec.json.encode(weights)).decode()
    print(encoded)
    if options.write:
        Path(ranker.__file__).with_name("weights.json").write_text(f"{encoded}\n")


if __name__ == "__main__":
    main()
