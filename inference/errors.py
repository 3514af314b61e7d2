class InputError(Exception):
    """Something a person gave us cannot be used. The message names the cause and is for them."""


class MediaError(InputError):
    """A file is not a photo or clip that we can scan.

    The sentence and its values stay apart, so that a channel can translate it.
    """

    def __init__(self, sentence: str, **values: int | str) -> None:
        super().__init__(sentence.format(**values))
        self.sentence = sentence
        self.values = values
