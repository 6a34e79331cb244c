from sentinel_proxy.judges.detector.screen import SHIPPED
from sentinel_proxy.judges.detector.vocabulary import MOST_TOKENS, Vocabulary

VOCABULARY = Vocabulary(SHIPPED)


def test_words_split_as_in_bert():
    pieces = ["[CLS]", "cafe", ",", "em", "##bed", "##ding", "##s", "[UNK]", "[SEP]"]
    assert VOCABULARY.tokens("Café, embeddings 🦀") == [VOCABULARY.numbers[piece] for piece in pieces]


def test_long_text_is_cut_to_what_the_reader_takes():
    assert len(VOCABULARY.tokens("word " * 1000)) == MOST_TOKENS
