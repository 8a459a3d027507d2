from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from gitmem.embedders.models import Model
from gitmem.embedders.tokenizer import IndexedTokenizer, query_tokenizer, write_index
from tests.support.model import fetched

NO_ONNX = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the extra `onnx`")


@pytest.fixture(scope="module", params=["static", pytest.param("onnx", marks=NO_ONNX)])
def any_embedder(request, embedder):
    if request.param == "static":
        return embedder
    return Model(f"onnx:{fetched('onnx:Xenova/all-MiniLM-L6-v2')}").load()


def test_related_texts_are_nearer(any_embedder):
    texts = ["the login password is wrong", "invalid user credentials", "bake bread in an oven"]
    login, credentials, bread = vectors = any_embedder.embed(texts)
    assert vectors.shape == (3, any_embedder.dimensions)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert login @ credentials > login @ bread + 0.2


def test_any_text_has_a_vector(any_embedder):
    vectors = any_embedder.embed(["", " \n", "a\ud800b\0", "缓存", "word " * 5000])
    assert np.isfinite(vectors).all()
    assert [bool(row.any()) for row in vectors[[0, 1, 2, 4]]] == [False, False, True, True]
    assert any_embedder.embed([]).shape == (0, any_embedder.dimensions)


@given(st.text())
@example("getUserName() fails on naïve Ünicode, 日本語 and [CLS] ##ing 🙂 xqzzyplugh")
def test_a_query_gets_the_vector_that_it_would_in_bulk(embedder, text):
    assert embedder.embed([text])[0] == pytest.approx(embedder.embed([text] * 50)[0], abs=1e-5)


def test_a_multilingual_model_puts_a_question_near_its_japanese_answer():
    model = Model(str(fetched("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")))
    question, *texts = model.load().embed(
        [
            "why do we encrypt passwords",
            "漏洩に備えてパスワードを暗号化しました。",
            "画像が大きいので縮小しました。",
            "We shrank the picture because it was large.",
        ]
    )
    answer, *others = (question @ text for text in texts)
    assert answer > max(others) + 0.2


@pytest.fixture(scope="module")
def unigram_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unigram")
    pieces = ("▁", "a", "b", "ab", "<unk>", "▁ab", "bab", "abc", "日", "日本", "▁日本語", "bb")
    scored = [(piece, -1 - place * 1.7 % 5) for place, piece in enumerate(pieces)]
    tokenizer = Tokenizer(models.Unigram(scored, 4, False))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    whole = query_tokenizer(folder)
    write_index(folder)
    return folder, whole


@given(st.lists(st.text("abcａ 日本語", max_size=12), max_size=3))
def test_an_indexed_vocabulary_gives_the_tokens_of_the_whole(unigram_folder, texts):
    folder, whole = unigram_folder
    indexed = query_tokenizer(folder)
    assert isinstance(indexed, IndexedTokenizer) and not isinstance(whole, IndexedTokenizer)
    assert indexed.ids(texts) == whole.ids(texts)


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_reads_what_model2vec_saves(tmp_path, dtype, count):
    pieces = [("<unk>", 0.0), ("cache", -1.0), ("token", -1.0), ("retry", -1.0)]
    tokenizer = Tokenizer(models.Unigram(pieces, 0, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    saved = StaticModel(
        np.array([[9, 9], [3, 1], [-1, 4]], dtype),
        tokenizer,
        normalize=True,
        weights=np.array([1, 0.5, 2, 1], np.float32),
        token_mapping=np.array([0, 1, 2, 2]),
    )
    saved.save_pretrained(tmp_path)
    text = "cache token zzz"
    found = Model(str(tmp_path)).load().embed([text] * count)[0]
    assert found == pytest.approx(saved.encode(text), abs=1e-3)
