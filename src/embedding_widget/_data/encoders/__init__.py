"""What turns texts and pictures into vectors: the built-in encoders, pretrained models, and a user's function."""
