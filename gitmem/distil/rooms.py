"""Topic tags. They come from directory names and two fixed lists, so that they recur."""

import re
from collections import Counter

from gitmem.model import Exchange, Room
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import slug, terms

_CONCEPTS = {
    "API": "api endpoint graphql grpc webhook 接口",
    "Authentication": "auth authentication login oauth password 认证 登录 認証 ログイン",
    "Build and release": "release deploy docker makefile installer homebrew 部署 发布 デプロイ",
    "Caching": "cache evict ttl memoize 缓存 キャッシュ",
    "Command line": "flag subcommand argument terminal tty 命令 コマンド",
    "Compatibility": "compatibility backward legacy deprecated migration 兼容 迁移 互換",
    "Concurrency": "concurrent concurrency race lock mutex deadlock parallel thread 并发 並行",
    "Configuration": "config configuration settings environment 配置 設定",
    "Database": "database sql sqlite postgres schema transaction 数据库 データベース",
    "Dependencies": "dependency library upgrade bump vendor 依赖 依存",
    "Error handling": "error exception panic crash retry fallback 异常 重试 例外 エラー",
    "Files and paths": "path directory folder symlink filesystem 路径 目录 パス",
    "Hooks and events": "hook event callback listener 钩子 事件 イベント",
    "Linting": "lint linter formatter nolint typecheck",
    "Logging": "logging logger telemetry metrics tracing 日志",
    "Networking": "http network timeout socket proxy 网络 超时 タイムアウト",
    "Parsing": "parse parser serialize json yaml regex encoding 解析",
    "Performance": "performance slow faster latency optimize benchmark 性能 高速",
    "Security": "security secret redact sanitize injection traversal vulnerability 安全 脆弱",
    "State": "state lifecycle phase transition 状态 状態",
    "User interface": "display render button layout screen css wording 界面 画面 表示",
    "Validation": "validate validator invalid 校验 検証",
    "Version control": "rebase merge worktree stash amend squash 分支 ブランチ",
}
_CONCEPT_TERMS = {
    label: terms(words.encode("ascii", "ignore").decode()) for label, words in _CONCEPTS.items()
}

_TEST = lazy_pattern(r"(?:^|[/_.-])(?:tests?|spec)(?:[/_.-])|Tests?\.")
_DOCUMENT = lazy_pattern(r"\.(?:md|mdx|rst|txt|adoc)$")
_REVIEW = lazy_pattern(r"review|feedback|severity|pr comment|审查|レビュー", re.IGNORECASE)
_FIX = lazy_pattern(
    r"\b(?:fix|bug|broke|crash|fail|incorrect|wrong)|修复|修正|失败|バグ", re.IGNORECASE
)
_REFACTOR = lazy_pattern(
    r"\b(?:refactor|renam|extract|simplif|consolidat|duplicat|unused|clean ?up)|重构|リファクタ",
    re.IGNORECASE,
)


def rooms(exchange: Exchange, text: str) -> tuple[Room, ...]:
    """Where the work was, what it was about, and what kind of work it was."""
    labels = {
        "file": _area(exchange),
        "concept": _concept(text),
        "workflow": _workflow(exchange, text),
    }
    return tuple(Room(kind, key, name) for kind, name in labels.items() if (key := slug(name)))


def _area(exchange: Exchange) -> str:
    """The most edited directory, by the last two parts of its path."""
    sizes: Counter[str] = Counter()
    for edit in exchange.edits:
        if area := "/".join(edit.path.split("/")[-3:-1]):
            sizes[area] += (len(edit.added) + len(edit.removed)) * (
                1 if _TEST.search(edit.path) else 4
            )
    return max(sizes, key=sizes.__getitem__, default="")


def _concept(text: str) -> str:
    words = terms(text)
    hits = {label: len(words & cues) for label, cues in _CONCEPT_TERMS.items()}
    if not text.isascii():
        for label, cues in _CONCEPTS.items():
            hits[label] += sum(cue in text for cue in cues.split() if not cue.isascii())
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] else ""


def _workflow(exchange: Exchange, text: str) -> str:
    paths = [edit.path for edit in exchange.edits]
    if paths and all(map(_DOCUMENT.search, paths)):
        return "Documentation"
    if paths and all(map(_TEST.search, paths)):
        return "Testing"
    if _REVIEW.search(exchange.prompt[:200]):
        return "Code review"
    if not paths and not exchange.commit_calls:
        return "Planning" if exchange.plan else "Discussion"
    if _FIX.search(text):
        return "Bug fix"
    return "Refactoring" if _REFACTOR.search(text) else "Feature"
