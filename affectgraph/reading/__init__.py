"""Models: the encoder, the feeling readers and the language-model client."""
